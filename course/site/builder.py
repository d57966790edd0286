"""Builds the site: runs the lessons, writes the pages as Markdown, and passes them to MkDocs."""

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
from nightrun.core.types import CannotCheck, HarnessError
from nightrun.demo.browser import find_browser

from ..notebook import build, lesson_path, show
from ..verify import in_checkout
from .destination import replacing
from .diagram import Diagram
from .draft import Draft
from .editor.embedding import Editor, add_editors
from .editor.runtime import RuntimeUnavailable, build_runtime
from .install_page import with_install_commands
from .lesson import Lesson
from .links import Links
from .recording import Recording, record
from .redirects import write_redirects
from .render import render
from .settings import read_toml

SOURCES = data_root() / "site"
LESSONS_AT_ONCE = 4  # a lesson uses about one core, and spends part of its time waiting


@dataclass(frozen=True)
class BuildOptions:
    """Says which days to build, and where the site will be published."""

    days: Sequence[int] = ()  # all of them, if empty
    site_url: str = ""
    repository_url: str = ""


def cache_folder() -> Path:
    """Return the folder for everything that is kept between builds."""
    if chosen := os.environ.get("NIGHTRUN_CACHE"):
        return Path(chosen).resolve()
    if in_checkout():
        return data_root() / "build" / "site-cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nightrun", "site").resolve()


def lesson_cache_folder() -> Path:
    """Return the folder that keeps the lessons' results.

    Day 5 has a check that needs a browser. Results from a machine with no browser are kept separately, so
    that the lesson runs again once a browser is installed.
    """
    try:
        find_browser()
    except CannotCheck:
        return cache_folder() / "no-browser"
    return cache_folder()


def build_site(
    out: Path,
    options: BuildOptions,
    on_progress: Callable[[str], None],
    on_omission: Callable[[str], None] = lambda _: None,
) -> None:
    """Build the site into the folder `out`.

    `on_progress` is called with the name of each lesson that finishes. `on_omission` is called with a message
    if the site has to be built without the editor.
    """
    labs = [find_lab(day) for day in sorted(set(options.days))] or all_labs()
    with replacing(out.resolve()) as folder, tempfile.TemporaryDirectory(prefix="nightrun-site-") as scratch:
        challenges = [each for each in all_challenges() if each.day in {lab.day for lab in labs}]
        draft = Draft(Path(scratch), SOURCES)
        labels = {lab.slug: lab.label for lab in (*labs, *challenges)}
        draft.add_globals(scripts=draft.add_scripts(SOURCES / "scripts"), marker=MARKER, labels=labels)
        links = _links([*labs, *challenges], options)
        _add_docs(draft, links)  # first, so that a broken link is reported before the lessons run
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
            draft.write(links.site_paths[source], f"{page}\n")
            draft.write(f"notebooks/{lab.slug}.ipynb", build.student_notebook_text(lab))
        _add_own_pages(draft, links, labs, recordings, diagram, bool(editors))
        draft.write("assets/outputs.css", show.stylesheet())
        order = [links.site_paths[f"course/lessons/{lesson.lab.slug}.md"] for lesson in lessons]
        render(draft, SOURCES / "mkdocs.yml", folder, options.site_url, order)
        write_redirects(draft, SOURCES / "redirects.toml", folder)


def _links(labs: Sequence[Lab], options: BuildOptions) -> Links:
    """Map each doc, page, lesson and notebook in the repository to its path on the site."""
    places = {f"docs/{name}": f"docs/{name}" for name in _files_in(data_root() / "docs")}
    places |= {f"site/pages/{name}": name for name in _files_in(SOURCES / "pages")}
    for lab in labs:
        page = f"{lab.slug}.md" if lab.is_challenge else f"days/{lab.slug}.md"
        # A lesson links to another lesson's notebook, because that is what opens in JupyterLab.
        places |= {f"course/lessons/{lab.slug}.{ending}": page for ending in ("md", "ipynb")}
        places[f"notebooks/{lab.slug}.ipynb"] = f"notebooks/{lab.slug}.ipynb"
    return Links(places, data_root() if in_checkout() else None, options.repository_url)


def _files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file())


def _add_docs(draft: Draft, links: Links) -> None:
    """Copy the manual and the site's assets into the draft."""
    for path in (path for path in links.site_paths if path.startswith("docs/")):
        if path.endswith(".md"):
            page = links.rewrite(_read_text(path), path)
            draft.write(path, with_install_commands(page, draft, links.repository_url))
        else:
            draft.write(path, (data_root() / path).read_bytes())
    for name in _files_in(SOURCES / "assets"):
        draft.write(f"assets/{name}", (SOURCES / "assets" / name).read_bytes())


def _add_editors(draft: Draft, labs: Sequence[Lab], on_omission: Callable[[str], None]) -> dict[str, Editor]:
    """Add the editor's files, and return the editors by slug. Return no editors if npm cannot be used."""
    try:
        return add_editors(draft, build_runtime(SOURCES / "editor", cache_folder()), labs)
    except RuntimeUnavailable as error:
        on_omission(f"Left out the editor, so readers cannot run the checks in a lesson's page. {error}")
        return {}


@contextmanager
def _running(lessons: Sequence[Lesson]) -> Iterator[dict[Future[Recording], Lab]]:
    """Run the lessons in the background. Leaving the `with` block stops the unfinished lessons."""
    samples = read_toml(SOURCES / "samples.toml", dict[str, list[dict[str, Any]]])
    cache = lesson_cache_folder()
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
    """Wait for the lessons, and return their recordings by slug. Raise the first error that occurs."""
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
    """Render the templates under site/pages into the draft. They can show the lessons' results."""

    def result(slug: str, variable: str) -> str:
        if slug not in recordings:
            return draft.embed("output", shown=show.notice("This result's day was not part of this build."))
        if variable not in recordings[slug].results:
            raise HarnessError(
                f"A page in site/pages shows `{variable}`, but {slug} has no runs with that name. "
                "Correct the name in the page."
            )
        return draft.embed("output", shown=Markup(recordings[slug].results[variable]), kind="result")

    variables = {
        "result": result,
        "has_editor": has_editor,
        "labs": all_labs(),
        "cited_on": lambda url: [lab for lab in labs if url in lesson_path(lab).read_text("utf-8")],
        "week": lambda: draft.embed("week", week=labs),
        "work": lambda: draft.embed("home_work"),
        "challenges": [each for each in all_challenges() if each.slug in recordings],
        "diagram": lambda: draft.player(diagram.day_by_day(), "The harness, day by day"),
    }
    for source in (path for path in links.site_paths if path.startswith("site/pages/")):
        try:
            page = jinja2.Template(_read_text(source), undefined=jinja2.StrictUndefined).render(variables)
        except jinja2.TemplateError as error:
            raise HarnessError(
                f"The Jinja template {source} failed: {error}. Correct the template."
            ) from error
        draft.write(links.site_paths[source], links.rewrite(page, source))


def _read_text(path: str) -> str:
    """Read a UTF-8 file, given its path in the repository."""
    try:
        return (data_root() / path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise HarnessError(f"{path} is not UTF-8, at byte {error.start}. Save it as UTF-8.") from error
