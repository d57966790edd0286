"""`course site build` and `course site serve`."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from grader.labs import data_root, find_lab
from nightrun.core.process import ProcessGroup
from nightrun.core.types import HarnessError

from ..verify import in_checkout
from .terminal import err, out, working

command = typer.Typer(help="Build the course as a website, or serve it.", no_args_is_help=True)

Days = Annotated[
    list[int] | None, typer.Option("--day", metavar="DAY", help="Only this day. Repeat for more.")
]
Source = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Take the lessons and the code from this copy of the course."),
]


@command.command()
def build(
    folder: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="A new or empty folder, or an earlier build.")
    ] = Path("build/site"),
    days: Days = None,
    source: Source = None,
    site_url: Annotated[str, typer.Option(metavar="URL", help="Where the site will be published.")] = "",
    repository_url: Annotated[
        str, typer.Option(metavar="URL", help="Where the repository's files can be read, for links to them.")
    ] = "",
    _strict: Annotated[bool, typer.Option("--strict", help="Fail on a broken link. Always on.")] = True,
) -> None:
    """Run the lessons and write the site. A failed build leaves the last good one in place."""
    for flag, url in (("--site-url", site_url), ("--repository-url", repository_url)):
        if url and not url.startswith(("https://", "http://")):
            raise HarnessError(f"{flag} is {url!r}. Give a whole address, starting with https://.")
    if source:
        addresses = [f"--site-url={site_url}", f"--repository-url={repository_url}"]
        raise typer.Exit(_build_apart(folder, days, _checked(source), addresses))
    for day in days or ():
        find_lab(day)  # said before the slow imports
    os.environ.setdefault("NO_MKDOCS_2_WARNING", "1")  # Material's notice about a version that is not used
    omissions: list[str] = []
    with working("Building the site") as advance:
        from ..site.builder import Edition, build_site

        build_site(folder, Edition(days or (), site_url, repository_url), advance, omissions.append)
    for omission in omissions:
        err.print(omission, style="yellow")
    out.print(f"Built the site in {folder}")


@command.command()
def serve(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port, on 127.0.0.1.")] = 8000,
    days: Days = None,
    source: Source = None,
) -> None:
    """Build the site and serve it until Ctrl-C. In a clone, an edit builds it again."""
    from ..site import serve as server

    checkout = _checked(source) if source else data_root() if in_checkout() else None
    server.require_free(port)
    with tempfile.TemporaryDirectory(prefix="nightrun-site-") as scratch:
        folder = Path(scratch, "site")

        def rebuild() -> None:
            if _build_apart(folder, days, checkout):
                err.print("Still serving the last good site.", style="yellow")

        if code := _build_apart(folder, days, checkout):
            raise typer.Exit(code)
        out.print(f"Serving on http://{server.HOST}:{port}/ until Ctrl-C.")
        try:
            server.serve(folder, port, rebuild, checkout)
        except KeyboardInterrupt:
            out.print("Stopped.")


def _checked(source: Path) -> Path:
    for needed in ("course/site/builder.py", "site/mkdocs.yml", "grader", "nightrun", "labs", "docs"):
        if not (source / needed).exists():
            raise HarnessError(f"{source} has no {needed}. Give --source the top folder of a clone.")
    return source.resolve()


def _build_apart(folder: Path, days: list[int] | None, root: Path | None, flags: Sequence[str] = ()) -> int:
    """Build in a new process, which imports the course as it now stands in `root`."""
    arguments = ["site", "build", f"--out={folder}", *(f"--day={day}" for day in days or ()), *flags]
    environment = os.environ | ({"PYTHONPATH": str(root)} if root else {})
    with ProcessGroup() as children:
        child = children.spawn([sys.executable, "-P", "-m", "course", *arguments], env=environment)
        try:
            return child.wait()
        finally:
            child.terminate()  # after Ctrl-C, this lets it remove its scratch folders
            child.wait()
