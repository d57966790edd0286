"""Building the site: run the lessons, draft the pages, and hand them to MkDocs."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from grader.answers import MARKER
from grader.labs import Lab, all_challenges, all_labs, data_root, find_lab
from nightrun.core.process import ProcessGroup
from nightrun.core.types import HarnessError

from ..notebook import build, lesson_path, show
from ..verify import in_checkout
from .destination import replacing
from .diagram import Diagram
from .draft import Draft
from .editor.placing import Editor, add_editors
from .editor.runtime import NoRuntime, runtime
from .install_page import with_install_commands
from .lesson import Lesson
from .links import Links
from .recording import Recording, record
from .render import render
from .settings import read_toml

SOURCES = data_root() / "site"
LESSONS_AT_ONCE = 4  # a lesson mostly does one thing at a time, and some of that is waiting


@dataclass(frozen=True)
class Edition:
    """Which days a build holds, and where it will be published."""

    days: Sequence[int] = ()  # all of them, if empty
    site_url: str = ""
    repository_url: str = ""


def cache_folder() -> Path:
    if chosen := os.environ.get("NIGHTRUN_CACHE"):
        return Path(chosen).resolve()
    if in_checkout():
        return data_root() / "build" / "site-cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nightrun", "site").resolve()


def build_site(
    out: Path,
    edition: Edition,
    on_progress: Callable[[str], None],
    on_omission: Callable[[str], None] = lambda _: None,
) -> None:
    labs = [find_lab(day) for day in sorted(set(edition.days))] or all_labs()
    with replacing(out.resolve()) as folder, tempfile.TemporaryDirectory(prefix="nightrun-site-") as scratch:
        challenges = [each for each in all_challenges() if each.day in {lab.day for lab in labs}]
        draft = Draft(Path(scratch), SOURCES)
        labels = {lab.slug: lab.label for lab in (*labs, *challenges)}
        draft.offer(scripts=draft.add_scripts(SOURCES / "scripts"), marker=MARKER, labels=labels)
        links = _links([*labs, *challenges], edition)
        _add_docs(draft, links)  # first, so that a wrong link is reported before the long part
        lessons = [Lesson(lab) for lab in (*labs, *challenges)]
        with _running(lessons) as running:
            editors = _add_editors(draft, [*labs, *challenges], on_omission)
            recordings = _collect(running, on_progress)
        diagram = Diagram(draft, all_labs(), SOURCES / "harness.toml")
        for lesson in lessons:
            lab, source = lesson.lab, f"course/lessons/{lesson.lab.slug}.md"
            rewrite = partial(links.rewrite, source=source)
            page = lesson.page(draft, recordings[lab.slug], editors.get(lab.slug), labs, rewrite)
            if not lab.is_challenge:
                page += f"\n\n## The harness so far\n\n{draft.embed('output', shown=diagram.on(lab))}"
            draft.write(links.places[source], f"{page}\n")
            draft.write(f"notebooks/{lab.slug}.ipynb", build.student_notebook_text(lab))
        _add_own_pages(draft, links, labs, recordings, diagram, bool(editors))
        draft.write("assets/outputs.css", show.stylesheet())
        order = [links.places[f"course/lessons/{lesson.lab.slug}.md"] for lesson in lessons]
        render(draft, SOURCES / "mkdocs.yml", folder, edition.site_url, order)


def _links(labs: Sequence[Lab], edition: Edition) -> Links:
    places = {f"docs/{name}": f"docs/{name}" for name in _files_in(data_root() / "docs")}
    places |= {f"site/pages/{name}": name for name in _files_in(SOURCES / "pages")}
    for lab in labs:
        page = f"{lab.slug}.md" if lab.is_challenge else f"days/{lab.slug}.md"
        # A lesson links to another's notebook, since that is what opens in JupyterLab.
        places |= {f"course/lessons/{lab.slug}.{ending}": page for ending in ("md", "ipynb")}
        places[f"notebooks/{lab.slug}.ipynb"] = f"notebooks/{lab.slug}.ipynb"
    return Links(places, data_root() if in_checkout() else None, edition.repository_url)


def _files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file())


def _add_docs(draft: Draft, links: Links) -> None:
    for path in (path for path in links.places if path.startswith("docs/")):
        if path.endswith(".md"):
            page = links.rewrite(_text(path), path)
            draft.write(path, with_install_commands(page, draft, links.repository_url))
        else:
            draft.write(path, (data_root() / path).read_bytes())
    for name in _files_in(SOURCES / "assets"):
        draft.write(f"assets/{name}", (SOURCES / "assets" / name).read_bytes())


def _add_editors(draft: Draft, labs: Sequence[Lab], on_omission: Callable[[str], None]) -> dict[str, Editor]:
    try:
        return add_editors(draft, runtime(SOURCES / "editor", cache_folder()), labs)
    except NoRuntime as error:
        on_omission(f"Left out the editor and the checks in each lesson's page. {error}")
        return {}


@contextmanager
def _running(lessons: Sequence[Lesson]) -> Iterator[dict[Future[Recording], Lab]]:
    """Run the lessons in the background. Leaving the block stops those that have not finished."""
    samples = read_toml(SOURCES / "samples.toml", dict[str, list[dict[str, Any]]])
    cache = cache_folder()
    with ThreadPoolExecutor(LESSONS_AT_ONCE) as pool, ProcessGroup() as children:
        try:
            yield {
                pool.submit(
                    record, each.lab, each.script(samples.get(each.lab.slug, [])), cache, children
                ): each.lab
                for each in sorted(lessons, key=lambda each: -each.lab.day)  # the later days take longest
            }
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _collect(
    running: Mapping[Future[Recording], Lab], on_progress: Callable[[str], None]
) -> dict[str, Recording]:
    for future in as_completed(running):
        future.result()
        on_progress(running[future].label)
    return {lab.slug: future.result() for future, lab in running.items()}


def _add_own_pages(
    draft: Draft,
    links: Links,
    labs: Sequence[Lab],
    recordings: Mapping[str, Recording],
    diagram: Diagram,
    has_editor: bool,
) -> None:
    """The pages under site/pages, which are templates that may quote the lessons' results."""

    def result(slug: str, variable: str) -> str:
        if slug not in recordings:
            return draft.embed("output", shown=show.notice("This build leaves out the day of this result."))
        if variable not in recordings[slug].results:
            raise HarnessError(f"site/pages quotes `{variable}`, which holds no runs in {slug}. Correct it.")
        return draft.embed("output", shown=Markup(recordings[slug].results[variable]), kind="result")

    offered = {
        "result": result,
        "has_editor": has_editor,
        "labs": all_labs(),
        "cited_on": lambda url: [lab for lab in labs if url in lesson_path(lab).read_text("utf-8")],
        "week": lambda: draft.embed("week", week=labs),
        "work": lambda: draft.embed("home_work"),
        "challenges": [each for each in all_challenges() if each.slug in recordings],
        "diagram": lambda: draft.player(diagram.day_by_day(), "The harness, day by day"),
    }
    for source in (path for path in links.places if path.startswith("site/pages/")):
        try:
            page = jinja2.Template(_text(source), undefined=jinja2.StrictUndefined).render(offered)
        except jinja2.TemplateError as error:
            raise HarnessError(
                f"{source} is a Jinja template, and it failed: {error}. Correct it."
            ) from error
        draft.write(links.places[source], links.rewrite(page, source))


def _text(path: str) -> str:
    try:
        return (data_root() / path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise HarnessError(f"{path} is not UTF-8, at byte {error.start}. Save it as UTF-8.") from error
