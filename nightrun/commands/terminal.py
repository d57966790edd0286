"""Shows a run in the terminal: its live progress, its final summary and its exit code."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TextIO, cast

from rich.padding import Padding
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from ..core.types import Outcome
from ..disk.events import Event, InterventionEvent, select
from ..disk.folder import is_scenario
from ..loop.alert import last_words
from ..loop.printable import printable
from ..loop.run import Run
from ..morning.review import Review
from ..morning.standings import Morning, Standing, Status
from ..morning.timeline import Entry, Tone, count, describe, opinion, step_of, tone_of
from .console import err as err
from .console import out as out

EXIT_CODES = {Outcome.DONE: 0, Outcome.STALLED: 3, Outcome.BUDGET: 4, Outcome.CRASHED: 5}

STYLES = {Tone.GOOD: "green", Tone.BAD: "red", Tone.WARN: "yellow", Tone.PLAIN: "cyan"}
_STATUS = {Status.PASSED: "green", Status.FAILED: "red", Status.UNVERIFIED: "yellow", Status.PENDING: "dim"}
_STATUS[Status.UNCONFIRMED] = "yellow"
_MAX_CONCERNS = 5  # for one feature. The report lists all of them
# The course calls these commits green points. Someone who runs a night may not have taken the course.
_PLAIN_LABELS = {"green": "passed", "changes": "committed"}
# The third action, "halt and alert", ends the run. The summary already shows that as the outcome.
_PLAIN_ACTIONS = {"roll back": "discarded unfinished changes", "switch task": "set a feature aside"}


def one_line(text: str, limit: int = 300) -> str:
    """Return the text as one line of at most `limit` characters, with no control codes."""
    text = " ".join(printable(text.replace("\r", " ")).split())
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def describe_for_terminal(event: Event, is_demo: bool) -> Entry | None:
    """Describe an event in one line, or return None. Only the demo uses the course's term "green point"."""
    entry = describe(event)
    if entry and not is_demo and event["kind"] in _PLAIN_LABELS:
        return replace(entry, label=_PLAIN_LABELS[event["kind"]])
    return entry


class _ErrorIgnoringStream:
    """Wraps a stream, and ignores any failure to write to it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            # Otherwise Python would write the buffer again when it exits, fail, and change the exit code.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)

    def flush(self) -> None:
        self.write("")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def ignoring_output_errors() -> Iterator[None]:
    """Ignore errors in writing the output, so that a night continues after its terminal or pipe closes."""
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = (stream and cast(TextIO, _ErrorIgnoringStream(stream)) for stream in streams)
    try:
        yield
    finally:
        sys.stdout, sys.stderr = streams


@contextmanager
def live_progress(run: Run) -> Iterator[None]:
    """Print each event to standard error as it happens. On a terminal, also show a progress bar."""
    columns = SpinnerColumn(), BarColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, TimeElapsedColumn(), console=err, transient=True, redirect_stdout=False)
    task = bar.add_task("starting", total=None)
    is_demo = is_scenario(run.home)

    def listen(event: Event) -> None:
        state = run.state
        passed, total = sum(feature.passes for feature in state.features), len(state.features)
        where = f"{passed} of {total} verified, step {state.steps}"
        if is_demo:
            where += f", window {state.windows}"
        bar.update(task, completed=passed, total=total, description=where)
        if (entry := describe_for_terminal(event, is_demo)) and event["kind"] != "end":
            step = f"step {step_of(event, state.steps):>3}  {passed:>{len(str(total))}}/{total}  "
            label = f"{entry.label:<15}"
            err.print(Text.assemble((step, "dim"), (label, STYLES[entry.tone]), one_line(entry.text, 200)))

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
    """Print the outcome, the counts, and the features that need the user's attention."""
    headline = (morning.condition.capitalize(), f"bold {STYLES[tone_of(morning.condition)]}")
    out.print(Text.assemble(headline, f": {morning.tally}."))
    if morning.reason:
        out.print(one_line(morning.reason, 1500))
    quote = last_words([morning.latest]) if morning.latest else ""
    if quote and morning.state.outcome and not is_scenario(morning.home):
        out.print(one_line(quote, 400))
    if morning.events and (counts := _counts(morning)):
        out.print(counts)
    if spending := morning.spending:
        out.print(f"{spending.sent:,} tokens sent, {spending.received:,} received. {morning.cost}")
    elif morning.cost:
        out.print(morning.cost)
    if refused := morning.refused_hosts:
        out.print(
            one_line(f"The sandbox blocked connections to: {', '.join(refused['hosts'])}.", 600),
            style="yellow",
        )
        out.print("To allow the hosts that you trust, add them to nightrun.toml:")
        out.print(one_line(refused["setting"], 30_000))
    if morning.needs_a_person:
        out.print("\nNeeds your attention:", style="bold")
    for each in morning.needs_a_person:
        name = (one_line(each.feature.id), _STATUS[each.status])
        out.print(Text.assemble("  ", name, " ", one_line(each.feature.description)))
        for line in _reasons_for_attention(each):
            _print_indented(line, 4)


def _counts(morning: Morning) -> str:
    """Say how many steps ran, and how often something went wrong. Only the demo uses the course's terms."""
    if is_scenario(morning.home):
        kinds = ("step", "window", "intervention", "fault", "refusal")
        return ", ".join(count(morning.total(kind), kind) for kind in kinds) + "."
    sentences = []
    if steps := morning.total("step"):
        sentences.append(f"The agent took {count(steps, 'step')}.")
    if faults := morning.total("fault"):
        sentences.append(f"{count(faults, 'call')} to the model or the agent failed.")
    if refusals := morning.total("refusal"):
        sentences.append(f"nightrun blocked or undid {count(refusals, 'action')} of the agent.")
    actions: list[str] = [event["action"] for event in select(morning.events, InterventionEvent)]
    for action, words in _PLAIN_ACTIONS.items():
        if times := actions.count(action):
            sentences.append(f"nightrun {words} {'once' if times == 1 else count(times, 'time')}.")
    return " ".join(sentences)


def _reasons_for_attention(standing: Standing) -> Iterator[str]:
    """Yield the lines that explain why a feature needs the user's attention."""
    if standing.reason:
        yield one_line(standing.reason, 1200)  # long enough for a blocked agent's full message
    if standing.judgement:
        yield one_line(opinion(standing.judgement), 500)
    if (proposal := standing.proposal) and not standing.awaits_decision:
        files = one_line(", ".join(proposal["files"]))
        if proposal["failure"]:
            checks = "The checks fail even with this change."
        else:
            checks = "The checks pass with this change."
        yield f"The agent proposes a change to {files}. {checks} `nightrun accept` shows the change."


def print_concerns(review: Review) -> None:
    """Print the changes in each feature that the user should review before merging."""
    if review.to_look_at:
        out.print("\nLook before you merge:", style="bold")
    for name, work in review.to_look_at.items():
        out.print(
            Text.assemble("  ", (one_line(name), "yellow"), f" +{work.added:,} -{work.removed:,} lines")
        )
        for concern in work.concerns[:_MAX_CONCERNS]:
            _print_indented(one_line(concern.text, 500), 4)
            for line in concern.lines:
                _print_indented(one_line(line), 6)
        if (more := len(work.concerns) - _MAX_CONCERNS) > 0:
            _print_indented(f"The report lists {more:,} more.", 4)


def _print_indented(line: str, indent: int) -> None:
    if out.is_terminal:
        out.print(Padding(line, (0, 0, 0, indent), expand=False), soft_wrap=False)
    else:  # do not wrap lines in a file or a pipe, so that they can be searched
        out.print(" " * indent + line)


def print_features(morning: Morning) -> None:
    """Print each feature's status, with its cost if that is known."""
    costs = [each.spending.cost if each.spending else "" for each in morning.standings]
    names = [one_line(each.feature.id) for each in morning.standings]
    name_width, cost_width = (max(map(len, column), default=0) for column in (names, costs))
    for each, name, cost in zip(morning.standings, names, costs, strict=True):
        status = (f"{each.status:<11}  ", _STATUS[each.status])
        spent = f"{cost:>{cost_width}}  " if cost_width else ""
        description = one_line(each.feature.description, 100)
        out.print(Text.assemble(f"{name:<{name_width}}  ", status, spent, description))
