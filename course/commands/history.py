"""`course history`."""

import difflib
from typing import Annotated

import typer
from rich.table import Table

from grader.labs import Lab, find_lab
from nightrun.core.types import HarnessError

from ..store.history import History
from ..workspace import version_text
from .arguments import DayOrChallenge, current_workspace
from .terminal import count, notify, out


def command(
    day: DayOrChallenge,
    restore: Annotated[
        int | None, typer.Option(metavar="N", help="Make version N your current answer.")
    ] = None,
    show: Annotated[int | None, typer.Option(metavar="N", help="Print version N.")] = None,
    written: Annotated[
        bool, typer.Option("--written", help="Use the history of your written answer instead of your code.")
    ] = False,
) -> None:
    """List every version of your answer that you ran, saved or imported. Versions are never removed."""
    lab, workspace = find_lab(day), current_workspace()
    if restore is not None and show is not None:
        raise HarnessError("You cannot use --restore and --show together. Give one of them.")
    if restore is not None:
        notify(workspace.restore(lab, restore, written=written))
        out.print(f"Version {restore} is now your {_subject(lab, written)}. The other versions are kept.")
        return
    work = workspace.work(lab)
    history = work.explanation if written else work.answer
    if show is not None:
        print(version_text(lab, history, show).rstrip("\n"))
        return
    if history.versions:
        out.print(
            f"Your {_subject(lab, written)} has {count(len(history.versions), 'version')}.", style="bold"
        )
        out.print(_table(history))
        base_command = f"course history {lab.key} --written" if written else f"course history {lab.key}"
        out.print(
            f"`{base_command} --show N` prints version N. "
            f"`{base_command} --restore N` makes it your current answer."
        )
    else:
        out.print(f"Your {_subject(lab, written)} has no versions yet.")
    if work.explanation.versions and not written:
        out.print(f"`course history {lab.key} --written` lists the versions of your written answer.")


def _subject(lab: Lab, written: bool) -> str:
    name = lab.name if lab.is_challenge else lab.label
    return f"{name} written answer" if written else f"{name} answer"


def _table(history: History) -> Table:
    table = Table("N", "State", "First seen", "How it was added", "Lines", box=None, pad_edge=False)
    before = None
    for number, version in enumerate(history.versions, 1):
        state = ", ".join(history.labels(number))
        lines = version.text.splitlines()
        size = str(len(lines)) if before is None else f"{len(lines)} ({_line_changes(before, lines)})"
        style = "bold" if number == history.current else None
        table.add_row(str(number), state, version.local_time, version.origin_in_words, size, style=style)
        before = lines
    return table


def _line_changes(before: list[str], after: list[str]) -> str:
    """Return how many lines were added and removed, as in "+2 -1"."""
    same = sum(block.size for block in difflib.SequenceMatcher(None, before, after).get_matching_blocks())
    return f"+{len(after) - same} -{len(before) - same}"
