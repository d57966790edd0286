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
        Path | None, typer.Option("--out", metavar="FILE", help="Write it here, not in the run's folder.")
    ] = None,
    show: Annotated[bool, typer.Option("--open", help="Open it in the browser.")] = False,
) -> None:
    """Write the morning report and the log reader, two HTML pages, and print the report's summary."""
    if path and (path.suffix not in (".html", ".htm") or not path.parent.is_dir()):
        raise HarnessError(
            f"The report cannot go to {path}. Give --out an .html file in a folder that exists."
        )
    morning = find_morning(folder)
    if not (morning.home / STATE_FILE).exists():
        if morning.running:
            raise HarnessError("The night is still starting, so there is nothing to report yet.")
        raise HarnessError(f"Nothing has run in {folder.resolve()} yet. `nightrun run` starts a night.")
    reader, repo = morning.home / READER_FILE, folder.resolve()
    if path and path.resolve() == reader.resolve():
        raise HarnessError(f"{path} is the log reader. Give --out another name.")
    review = review_of(repo, morning) if _is_night_of(repo, morning) else None
    page = _write_pages(repo, morning, review, path)
    print_summary(morning)
    if review:
        print_concerns(review)
    out.print(f"\nThe morning report is {page}")
    if reader.exists():
        out.print(f"To search the log and compare contexts, open {reader}")
    else:
        out.print(f"The log reader could not be written to {reader}. Check the free space.", style="yellow")
    if review:
        _print_commands(repo, morning)
    if show:
        webbrowser.open(page.resolve().as_uri())


def hand_over(repo: Path, morning: Morning) -> None:
    """Write the report of a night on `repo`, and say what to look at and what to run next."""
    repo = repo.resolve()
    review = review_of(repo, morning)
    print_concerns(review)
    page = _write_pages(repo, morning, review)
    out.print(f"\nThe morning report is {repo / LINKS / page.name}")
    if morning.work.exists() and not (repo / LINKS / morning.work.name).exists():
        out.print(f"The agent's worktree is {morning.work}")
    _print_commands(repo, morning)


def _is_night_of(folder: Path, morning: Morning) -> bool:
    """Return whether `folder` is the user's repository, and not a demo's folder or the agent's worktree."""
    if not (folder / ".git").exists() or owner_of(folder):
        return False
    return morning.home in (common_folder(folder) / BRANCH, folder / LINKS)


def _write_pages(repo: Path, morning: Morning, review: Review | None, path: Path | None = None) -> Path:
    page = write_report(morning, path, review)
    if review and morning.home != repo / LINKS:  # where an earlier release's run lies, until a run moves it
        update_links(repo, morning.home)
    return page


def _print_commands(repo: Path, morning: Morning) -> None:
    out.print()
    for command in next_commands(repo, morning, inside=Path.cwd() == repo):
        out.print(f"{command.purpose}:", style="dim")
        out.verbatim(f"  {command.text}")
