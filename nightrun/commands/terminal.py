"""A run in the terminal: progress while it goes, a summary when it ends, and its exit code."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.padding import Padding
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from ..core.types import Outcome
from ..disk.events import Event
from ..loop.run import Run
from ..morning.standings import Morning, Status
from ..morning.timeline import Tone, count, describe, opinion, tone_of

EXIT_CODES = {Outcome.DONE: 0, Outcome.STALLED: 3, Outcome.BUDGET: 4, Outcome.CRASHED: 5}

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

_STYLES = {Tone.GOOD: "green", Tone.BAD: "red", Tone.WARN: "yellow", Tone.PLAIN: "cyan"}
_STATUS = {Status.PASSED: "green", Status.FAILED: "red", Status.UNVERIFIED: "yellow", Status.PENDING: "dim"}
_STATUS[Status.UNCONFIRMED] = "yellow"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def one_line(text: str, limit: int = 300) -> str:
    """Text that a model or a check wrote, made unable to move the cursor or to flood the screen."""
    text = " ".join(_CONTROL.sub(" ", text).split())
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


@contextmanager
def live_progress(run: Run) -> Iterator[None]:
    """Tell each event on standard error as it happens and, on a terminal, keep a bar below them."""
    columns = SpinnerColumn(), BarColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, TimeElapsedColumn(), console=err, transient=True, redirect_stdout=False)
    task = bar.add_task("starting", total=None)

    def listen(event: Event) -> None:
        state = run.state
        passed, total = sum(feature.passes for feature in state.features), len(state.features)
        where = f"{passed} of {total} verified, step {state.steps}, window {state.windows}"
        bar.update(task, completed=passed, total=total, description=where)
        if (entry := describe(event)) and event["kind"] != "end":
            step = f"step {state.steps:>3}  {passed:>{len(str(total))}}/{total}  "
            label = f"{entry.label:<15}"
            err.print(Text.assemble((step, "dim"), (label, _STYLES[entry.tone]), one_line(entry.text, 200)))

    run.log.listeners.append(listen)
    if err.is_terminal:
        bar.start()
    try:
        yield
    finally:
        run.log.listeners.remove(listen)
        if err.is_terminal:
            bar.stop()


def print_summary(morning: Morning) -> None:
    """The outcome, the counts, and what needs a person and why."""
    headline = (morning.condition.capitalize(), f"bold {_STYLES[tone_of(morning.condition)]}")
    out.print(Text.assemble(headline, f": {morning.tally}."))
    if morning.reason:
        out.print(one_line(morning.reason))
    if morning.events:
        kinds = ("step", "window", "intervention", "fault", "refusal")
        out.print(", ".join(count(len(morning.of_kind(kind)), kind) for kind in kinds) + ".")
    if tokens := morning.tokens:
        out.print(f"{tokens[0]:,} tokens sent, {tokens[1]:,} received.")
    if morning.needs_a_person:
        out.print("\nNeeds a person:", style="bold")
    for each in morning.needs_a_person:
        name = (one_line(each.feature.id), _STATUS[each.status])
        out.print(Text.assemble("  ", name, " ", one_line(each.feature.description)))
        for line in (each.reason, opinion(each.judgement) if each.judgement else ""):
            if line:
                out.print(Padding(one_line(line), (0, 0, 0, 4), expand=False), soft_wrap=False)


def print_features(morning: Morning) -> None:
    width = max((len(each.feature.id) for each in morning.standings), default=0)
    for each in morning.standings:
        name, status = one_line(each.feature.id).ljust(width), (f"{each.status:<11}", _STATUS[each.status])
        out.print(Text.assemble(name, "  ", status, "  ", one_line(each.feature.description, 100)))
