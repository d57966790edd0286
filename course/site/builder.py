"""Builds the site: runs the lessons, writes the pages as Markdown, and passes them to MkDocs."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.labs import Lab, all_challenges, all_labs, data_root, find_lab
from grader.translation import languages, load_translation
from nightrun.core.process import ProcessGroup
from nightrun.core.types import CannotCheck
from nightrun.demo.browser import find_browser

from ..verify import in_checkout
from . import pages
from .destination import replacing
from .draft import Draft
from .editor.embedding import Editor, add_editors
from .editor.runtime import RuntimeUnavailable, build_runtime
from .lesson import Lesson
from .links import Links, files_in
from .recording import Recording, record
from .redirects import write_redirects
from .render import render
from .search import prepare_search
from .settings import SOURCES, read_toml

LESSONS_AT_ONCE = 4  # a lesson uses about one core, and spends part of its time waiting


@dataclass(frozen=True)
class BuildOptions:
    """Says which days and languages to build, and where the site will be published."""

    days: Sequence[int] = ()  # all of them, if empty
    site_url: str = ""
    repository_url: str = ""
    languages: Sequence[str] = ()  # their codes. All of them, if empty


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
    week = [find_lab(day) for day in sorted(set(options.days))] or all_labs()
    labs = [*week, *(each for each in all_challenges() if each.day in {lab.day for lab in week})]
    with replacing(out.resolve()) as folder, tempfile.TemporaryDirectory(prefix="nightrun-site-") as scratch:
        drafts, links = _drafts(Path(scratch), options.languages), _links(labs, options)
        for draft in drafts:  # first, so that a broken link is reported before the lessons run
            pages.add_assets(draft, labs)
            pages.add_docs(draft, links)
        cache = lesson_cache_folder()
        lessons = [Lesson(lab, cache) for lab in labs]
        with _running(lessons) as running:
            editors = _add_editors(drafts[0], labs, on_omission)
            results = pages.Results(lessons, _collect(running, on_progress), editors)
        for draft in drafts:
            pages.add_lessons(draft, links, results)
            pages.add_own_pages(draft, links, results)
        order = [links.site_paths[f"course/lessons/{lab.slug}.md"] for lab in labs]
        for draft in drafts:  # the top one first, because MkDocs empties the folder that it builds into
            prepare_search(draft.folder / "glossary.md", cache_folder())
            render(draft, drafts, folder, options.site_url, order)
        write_redirects(drafts[0], SOURCES / "redirects.toml", folder)


def _drafts(scratch: Path, chosen: Sequence[str]) -> list[Draft]:
    """Return an empty draft for each language. The first is the top of the site: English, if it is built."""
    first, *others = (code for code in languages() if code in chosen or not chosen)
    top = Draft(scratch / first, SOURCES, load_translation(first))
    return [top, *(Draft(scratch / code, SOURCES, load_translation(code), top) for code in others)]


def _links(labs: Sequence[Lab], options: BuildOptions) -> Links:
    """Map each doc, page, lesson and notebook in the repository to its path on the site."""
    places = {f"docs/{name}": f"docs/{name}" for name in files_in(data_root() / "docs")}
    places |= {f"site/pages/{name}": name for name in files_in(SOURCES / "pages")}
    for lab in labs:
        page = f"{lab.slug}.md" if lab.is_challenge else f"days/{lab.slug}.md"
        # A lesson links to another lesson's notebook, because that is what opens in JupyterLab.
        places |= {f"course/lessons/{lab.slug}.{ending}": page for ending in ("md", "ipynb")}
        places[f"notebooks/{lab.slug}.ipynb"] = f"notebooks/{lab.slug}.ipynb"
    return Links(places, data_root() if in_checkout() else None, options.repository_url)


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
    with ThreadPoolExecutor(LESSONS_AT_ONCE) as pool, ProcessGroup() as children:
        try:
            yield {
                pool.submit(
                    record, each.lab, each.script(samples.get(each.lab.slug, [])), each.cache, children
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
