"""`course site build` and `course site serve`."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from grader.labs import data_root, every_lab, find_lab
from grader.translation import load_translation
from nightrun.core.process import ProcessGroup
from nightrun.core.types import HarnessError

from ..verify import in_checkout
from .terminal import err, out, working

command = typer.Typer(
    help="Build the course as a website, or view that website on this machine.", no_args_is_help=True
)

Days = Annotated[
    list[int] | None,
    typer.Option(
        "--day",
        metavar="DAY",
        help="Build only this day and its challenges. Repeat the option to add more days.",
        show_default="all days",
    ),
]
Languages = Annotated[
    list[str] | None,
    typer.Option(
        "--lang",
        metavar="CODE",
        help="Build only this language, such as `en` or `zh`. Repeat the option to add more languages.",
        show_default="all languages",
    ),
]
Source = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Use the lessons and the code from another clone of the repository."),
]


@command.command()
def build(
    folder: Annotated[
        Path,
        typer.Option(
            "--out",
            metavar="DIR",
            help="The output folder. It must be new or empty, or contain only an earlier build.",
        ),
    ] = Path("build/site"),
    days: Days = None,
    languages: Languages = None,
    source: Source = None,
    site_url: Annotated[
        str,
        typer.Option(
            metavar="URL",
            help="The address where you will publish the site. The sitemap and the 404 page use it.",
        ),
    ] = "",
    repository_url: Annotated[
        str,
        typer.Option(
            metavar="URL",
            help="The web address of the repository. Without it, links to source files become plain text.",
        ),
    ] = "",
    _strict: Annotated[
        bool, typer.Option("--strict", help="Has no effect, because a broken link always fails the build.")
    ] = True,
) -> None:
    """Run the lessons and write the site. If the build fails, the previous site is kept."""
    for flag, url in (("--site-url", site_url), ("--repository-url", repository_url)):
        if url and not url.startswith(("https://", "http://")):
            raise HarnessError(f"{flag} is {url!r}. Give a full address that starts with https://.")
    if source:
        addresses = [f"--site-url={site_url}", f"--repository-url={repository_url}"]
        flags = [*_selection(days, languages), *addresses]
        raise typer.Exit(_build_in_subprocess(folder, _require_clone(source), flags))
    codes = [load_translation(code).language for code in languages or ()]  # report an unknown language
    chosen = {find_lab(day).day for day in days or ()}  # report an unknown day before the slow imports
    lessons = [lab for lab in every_lab() if not chosen or lab.day in chosen]
    os.environ.setdefault("NO_MKDOCS_2_WARNING", "1")  # Material's notice about a version that is not used
    omissions: list[str] = []
    with working("Building the site", len(lessons)) as advance:
        from ..site.builder import BuildOptions, build_site

        options = BuildOptions(days or (), site_url, repository_url, codes)
        build_site(folder, options, advance, omissions.append)
    for omission in omissions:
        err.print(omission, style="yellow")
    out.print(f"Built the site in {folder}")


@command.command()
def serve(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on, at 127.0.0.1.")] = 8000,
    days: Days = None,
    languages: Languages = None,
    source: Source = None,
) -> None:
    """Build the site and serve it until you press Ctrl-C. In a clone, each edit rebuilds the site."""
    from ..site import serve as server

    checkout = _require_clone(source) if source else data_root() if in_checkout() else None
    server.require_free(port)
    with tempfile.TemporaryDirectory(prefix="nightrun-site-") as scratch:
        folder = Path(scratch, "site")

        def rebuild() -> None:
            if _build_in_subprocess(folder, checkout, _selection(days, languages)):
                err.print("The build failed, so the previous site is still being served.", style="yellow")

        if code := _build_in_subprocess(folder, checkout, _selection(days, languages)):
            raise typer.Exit(code)
        out.print(f"Serving on http://{server.HOST}:{port}/ (press Ctrl-C to stop).")
        try:
            server.serve(folder, port, rebuild, checkout)
        except KeyboardInterrupt:
            out.print("Stopped.")


def _require_clone(source: Path) -> Path:
    """Return the absolute path of `source`. Raise HarnessError if it is not a clone of the course."""
    for needed in ("course/site/builder.py", "site/mkdocs.yml", "grader", "nightrun", "labs", "docs"):
        if not (source / needed).exists():
            raise HarnessError(f"{source} has no {needed}. Give --source the top folder of a clone.")
    return source.resolve()


def _selection(days: list[int] | None, languages: list[str] | None) -> list[str]:
    """Return the options that select these days and languages."""
    return [*(f"--day={day}" for day in days or ()), *(f"--lang={code}" for code in languages or ())]


def _build_in_subprocess(folder: Path, root: Path | None, flags: Sequence[str]) -> int:
    """Build the site in a new process, which imports the current code in `root`. Return its exit code."""
    arguments = ["site", "build", f"--out={folder}", *flags]
    environment = os.environ | ({"PYTHONPATH": str(root)} if root else {})
    with ProcessGroup() as children:
        child = children.spawn([sys.executable, "-P", "-m", "course", *arguments], env=environment)
        try:
            return child.wait()
        finally:
            child.terminate()  # after Ctrl-C, this lets it remove its scratch folders
            child.wait()
