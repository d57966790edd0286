"""What the commands print: coloured on a terminal, plain in a pipe, with progress on standard error."""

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
_MARKS = {True: ("✓", "green"), False: ("✗", "red"), None: ("-", "yellow")}


def mark(good: bool | None, title: str, detail: str = "") -> None:
    """One line of a list of results, where None is neither good nor bad."""
    out.print(Text.assemble(_MARKS[good], " ", title))
    if detail:
        out.print(textwrap.indent(detail.rstrip(), "  "))


def notify(notices: Iterable[str]) -> None:
    for notice in notices:
        err.print(notice, style="yellow")


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


@contextmanager
def working(title: str, total: int | None = None) -> Iterator[Callable[[str], None]]:
    """Show that work goes on. The block may call what it is given with the name of each finished part."""
    with _bar(title, total) if err.is_terminal else _lines(title) as advance:
        yield advance


@contextmanager
def _bar(title: str, total: int | None) -> Iterator[Callable[[str], None]]:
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
            bar.update(task, completed=done, description=f"{title}: {done} finished (latest: {part})")

        yield advance


@contextmanager
def _lines(title: str) -> Iterator[Callable[[str], None]]:
    """In a pipe: nothing for quick work, and otherwise a line now and then when there is news."""
    latest = f"{title}..."
    done = 0
    finished = threading.Event()

    def advance(part: str) -> None:
        nonlocal latest, done
        done += 1
        latest = f"{title}: {done} finished (latest: {part})"

    def tell() -> None:
        told = None
        while not finished.wait(QUIET_SECONDS):
            if latest != told:
                err.print(told := latest)

    teller = threading.Thread(target=tell, daemon=True)
    teller.start()
    try:
        yield advance
    finally:
        finished.set()
        teller.join()
