"""Terminal output for the commands. It is coloured in a terminal and plain in a pipe."""

import json
import textwrap
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.text import Text

from nightrun.commands.console import err as err
from nightrun.commands.console import out as out
from nightrun.morning.timeline import count as count

QUIET_SECONDS = 2.0
_SYMBOLS = {True: ("✓", "green"), False: ("✗", "red"), None: ("-", "yellow")}


def print_status(good: bool | None, title: str, detail: str = "") -> None:
    """Print one result with a tick, a cross, or a dash if `good` is None."""
    out.print(Text.assemble(_SYMBOLS[good], " ", title))
    if detail:
        out.print(textwrap.indent(detail.rstrip(), "  "))


def notify(notices: Iterable[str]) -> None:
    """Print each notice to standard error."""
    for notice in notices:
        err.print(notice, style="yellow")


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


@contextmanager
def working(title: str, total: int | None = None) -> Iterator[Callable[[str], None]]:
    """Show progress on standard error while the block runs.

    The block gets a function, which it can call with the name of each part that it finishes.
    """
    with _progress_bar(title, total) if err.is_terminal else _progress_lines(title, total) as advance:
        yield advance


def _progress_text(title: str, done: int, total: int | None, part: str) -> str:
    amount = f"{done} of {total}" if total else str(done)
    return f"{title}: {amount} finished (latest: {part})"


@contextmanager
def _progress_bar(title: str, total: int | None) -> Iterator[Callable[[str], None]]:
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=err, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)

        def advance(part: str) -> None:
            done = int(bar.tasks[0].completed) + 1
            bar.update(task, completed=done, description=_progress_text(title, done, total, part))

        yield advance


@contextmanager
def _progress_lines(title: str, total: int | None) -> Iterator[Callable[[str], None]]:
    """Show progress as plain lines, for a pipe.

    Quick work prints nothing. Slow work prints at most one line every `QUIET_SECONDS`, if there is new
    progress.
    """
    latest = f"{title}..."
    done = 0
    finished = threading.Event()

    def advance(part: str) -> None:
        nonlocal latest, done
        done += 1
        latest = _progress_text(title, done, total, part)

    def print_updates() -> None:
        printed = None
        while not finished.wait(QUIET_SECONDS):
            if latest != printed:
                err.print(printed := latest)

    printer = threading.Thread(target=print_updates, daemon=True)
    printer.start()
    try:
        yield advance
    finally:
        finished.set()
        printer.join()
