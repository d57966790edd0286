"""`nightrun report`."""

import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from ..core.types import HarnessError
from ..disk.state import STATE_FILE
from ..morning.reader import READER_FILE, write_reader
from ..morning.report import write_report
from ..real.repository.home import BRANCH, HOME, common_folder, link_paths
from .places import Folder, find_morning
from .terminal import out, print_summary


def report(
    folder: Folder = Path(),
    path: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="Write it here, not in the run's folder.")
    ] = None,
    show: Annotated[bool, typer.Option("--open", help="Open it in the browser.")] = False,
) -> None:
    """Write the morning report, one HTML page that needs nothing else, and print its summary."""
    if path and (path.suffix not in (".html", ".htm") or not path.parent.is_dir()):
        raise HarnessError(
            f"The report cannot go to {path}. Give --out an .html file in a folder that exists."
        )
    morning = find_morning(folder)
    if not (morning.home / STATE_FILE).exists():
        raise HarnessError(f"Nothing has run in {folder.resolve()} yet. `nightrun run` starts a night.")
    page = write_report(morning, path)
    log = write_reader(morning.events, morning.home / READER_FILE)  # not beside --out: it has whole contexts
    if not path and (folder / ".git").exists() and morning.home == common_folder(folder) / BRANCH:
        link_paths(folder.resolve(), morning.home)
        page = folder.resolve() / HOME / page.name
    print_summary(morning)
    out.print(f"\nTo search the log and compare contexts, open {log}")
    out.print(f"The morning report is {page}")
    if show:
        webbrowser.open(page.resolve().as_uri())
