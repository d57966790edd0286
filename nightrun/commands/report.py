"""`nightrun report`."""

import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from ..core.types import HarnessError
from ..disk.state import STATE_FILE
from ..morning.reader import READER_FILE
from ..morning.report import write_report
from ..morning.review import Review
from ..morning.standings import Morning
from ..real.paths import BRANCH, LINKS, common_folder, owner_of, update_links
from ..real.steering.review import next_commands, review_of
from .places import Folder, find_morning
from .terminal import out, print_concerns, print_summary


def report(
    folder: Folder = Path(),
    path: Annotated[
        Path | None,
        typer.Option(
            "--out", metavar="FILE", help="Write the report to this HTML file instead of its usual place."
        ),
    ] = None,
    show: Annotated[bool, typer.Option("--open", help="Open the report in your browser.")] = False,
) -> None:
    """Write the morning report, and print its summary.

    The report is an HTML page. This command also writes the log reader, a page for searching the log.
    """
    if path and (path.suffix not in (".html", ".htm") or not path.parent.is_dir()):
        raise HarnessError(
            f"The report cannot be written to {path}. With --out, name an .html file in a folder that exists."
        )
    morning = find_morning(folder)
    if not (morning.home / STATE_FILE).exists():
        if morning.running:
            raise HarnessError("The night is still starting, so there is nothing to report yet.")
        raise HarnessError(f"Nothing has run in {folder.resolve()} yet. `nightrun run` starts a night.")
    reader, repo = morning.home / READER_FILE, folder.resolve()
    if path and path.resolve() == reader.resolve():
        raise HarnessError(f"{path} is the log reader. Choose another file name for --out.")
    review = review_of(repo, morning) if _is_night_of(repo, morning) else None
    page = _write_pages(repo, morning, review, path)
    print_summary(morning)
    if review:
        print_concerns(review)
    out.print(f"\nThe morning report is {_path_to_show(repo, page)}")
    if reader.exists():
        out.print(f"To search the log and compare contexts, open {_path_to_show(repo, reader)}")
    else:
        out.print(
            f"The log reader could not be written to {reader}. Check the free disk space.", style="yellow"
        )
    if review:
        _print_commands(repo, morning)
    if show and not webbrowser.open(page.resolve().as_uri()):
        out.print(
            "\nnightrun could not open a browser on this machine. Open the report yourself, or copy it to a "
            f"machine that has a browser: {_path_to_show(repo, page)}",
            style="yellow",
        )


def report_and_advise(repo: Path, morning: Morning) -> None:
    """Write the report of a night on `repo`, and print what to review and what to run next."""
    repo = repo.resolve()
    review = review_of(repo, morning)
    print_concerns(review)
    page = _write_pages(repo, morning, review)
    out.print(f"\nThe morning report is {_path_to_show(repo, page)}")
    if morning.work.exists() and not (repo / LINKS / morning.work.name).exists():
        out.print(f"The agent's worktree is {morning.work}")
    _print_commands(repo, morning)


def _path_to_show(repo: Path, page: Path) -> Path:
    """Return the link to `page` in `.nightrun/`, or `page` itself if there is no such link."""
    link = repo / LINKS / page.name
    return link if link.exists() and link.samefile(page) else page


def _is_night_of(folder: Path, morning: Morning) -> bool:
    """Return whether `folder` is the user's repository, and not a demo's folder or the agent's worktree."""
    if not (folder / ".git").exists() or owner_of(folder):
        return False
    return morning.home in (common_folder(folder) / BRANCH, folder / LINKS)


def _write_pages(repo: Path, morning: Morning, review: Review | None, path: Path | None = None) -> Path:
    """Write the report and the log reader, and return the report's path."""
    page = write_report(morning, path, review)
    if review and morning.home != repo / LINKS:  # an earlier release kept its run there
        update_links(repo, morning.home)
    return page


def _print_commands(repo: Path, morning: Morning) -> None:
    """Print the commands that the user may want to run next."""
    out.print()
    for command in next_commands(repo, morning, inside=Path.cwd() == repo):
        out.print(f"{command.purpose}:", style="dim")
        out.verbatim(f"  {command.text}")
