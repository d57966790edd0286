"""Reads the result of a run, and the status of each feature, from the state and the event log.

Nothing here writes or starts anything, so it is safe to use during a run and after a run was killed.
"""

import fcntl
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..core.types import Feature, RunState, Verdict
from ..disk.confirmed import AWAITED, unconfirmed
from ..disk.events import (
    BaselineEvent,
    DecisionEvent,
    EndEvent,
    Event,
    FlakyEvent,
    GreenEvent,
    JudgementEvent,
    ProposalEvent,
    RefusedHostsEvent,
    RejectionEvent,
    StepEvent,
    outline_of,
    select,
    stream_events,
)
from ..disk.folder import is_scenario, work_of
from ..disk.proposals import open_proposals
from ..disk.state import LOCK_FILE, load_state
from ..loop.alert import talk_in
from ..loop.transcript import clip
from .spending import Spending, add_up
from .timeline import count, step_of

_QUOTED = 8000  # characters of a feature's last reply, and of what it was told
_SHORT = 1000  # characters of a step's reason, and of the agent's words, which every feature keeps
_MARKED = "Your feature list marks it as passing. The next run will check whether it does pass."
_ACCEPTED = (
    "You accepted the agent's proposal, but the work could no longer be applied to the branch. "
    "The next run will build this feature again."
)
_ATTEMPTS = ("step", "green", "intervention", "proposal")


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNVERIFIED = "unverified"
    PENDING = "pending"
    UNCONFIRMED = "unconfirmed"


@dataclass(frozen=True)
class Standing:
    """The status of one feature, with the evidence for it."""

    feature: Feature
    status: Status
    reason: str = ""  # why it does not pass
    set_aside: bool = False
    last_attempt: StepEvent | None = None  # the last step that claimed it, unless it passes
    agents_words: str = ""  # what the agent said with its last claim
    step: int = 0  # the last step at which it was claimed, committed or set aside
    commit: str = ""  # its green point
    judgement: JudgementEvent | None = None  # a second model's opinion, which is weaker than a check
    rejected: bool = False  # the user removed its work, and the agent has not tried it since
    proposal: ProposalEvent | None = None  # its change to protected files, which waits for a decision
    spending: Spending | None = None

    @property
    def awaits_decision(self) -> bool:
        """Whether it is set aside only for its proposal. Its reason then says what the proposal is."""
        return self.set_aside and bool(self.proposal and self.proposal["waits"])


@dataclass(frozen=True)
class Morning:
    """Everything that the report and the terminal summary say about a run."""

    home: Path
    state: RunState
    standings: tuple[Standing, ...]
    events: tuple[Event, ...] = ()  # without their long texts, as `read_outline` gives them
    running: bool = False
    context_sizes: Mapping[int, int] = field(default_factory=dict)  # the characters sent at each step
    latest: Event | None = None  # the last start, step or fault, with its long texts
    last_context: str = ""  # of the last step since the last start

    @property
    def work(self) -> Path:
        return work_of(self.home)

    def of_kind(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event["kind"] in kinds]

    def total(self, kind: str) -> int:
        """Count the events of one kind. A window counts only if a step ran in it.

        The loop opens a window before it knows that the run is over, so the last window is often empty.
        """
        if kind != "window":
            return len(self.of_kind(kind))
        kinds = [event["kind"] for event in self.of_kind("window", "step")]
        return sum(pair == ("window", "step") for pair in pairwise(kinds))

    def _last_of(self, *kinds: str) -> str:
        """Return which of these kinds of event came last, or "" if there was none."""
        return next((event["kind"] for event in reversed(self.events) if event["kind"] in kinds), "")

    def having(self, status: Status) -> list[Standing]:
        return [standing for standing in self.standings if standing.status is status]

    @property
    def needs_a_person(self) -> list[Standing]:
        """The features that wait for the user. Other failed features will be tried again automatically."""
        return [
            each
            for each in self.standings
            if each.set_aside or each.proposal or (each.status is Status.UNVERIFIED and not each.rejected)
        ]

    @property
    def tally(self) -> str:
        """The number of verified features in words, for the headline."""
        passed, awaited = (len(self.having(status)) for status in (Status.PASSED, Status.UNCONFIRMED))
        verified = f"{passed} of {count(len(self.standings), 'feature')} verified"
        return f"{verified}, {awaited} unconfirmed" if awaited else verified

    @property
    def flaky(self) -> dict[str, str]:
        """Each check that failed and then passed on the same commit, with the last such failure."""
        return {event["feature"]: event["reason"] for event in select(self.events, FlakyEvent)}

    @property
    def refused_hosts(self) -> RefusedHostsEvent | None:
        """The hosts that the sandbox refused in the last run, if there were any."""
        last = select(self.of_kind("start", "refused hosts")[-1:], RefusedHostsEvent)
        return last[0] if last else None

    @property
    def is_starting(self) -> bool:
        """Whether a run holds the folder, and has not begun its steps."""
        return self.running and self._last_of("start", "end") != "start"

    @property
    def condition(self) -> str:
        """The run's outcome. For a run without one, a word such as "running" or "interrupted"."""
        if self.state.outcome:
            return self.state.outcome.value
        if self.running:
            return "running"
        if self._last_of("start", "rejection") == "rejection":
            return "reopened"
        return "interrupted" if self.events else "not started"

    @property
    def reason(self) -> str:
        if self.state.outcome and self._last_of("end", "decision") == "decision":  # the run's reason is stale
            return "You accepted or declined a proposal after the run ended."
        if self.state.outcome:
            ends = [end for end in select(self.events, EndEvent) if end["outcome"] == self.state.outcome]
            return ends[-1]["reason"] if ends else ""
        if self.is_starting:
            return "The run is starting. It is setting up the project and running the checks."
        if self.running:
            return "The run is still going."
        if self._last_of("start", "rejection", "decision") == "decision":
            return "You accepted or declined a proposal after the run stopped. Run it again to continue."
        if not self.events and (marked := sum(each.reason == _MARKED for each in self.standings)):
            return f"No run is recorded here. Your feature list marks {count(marked, 'feature')} as passing."
        if self.condition == "reopened":
            return "You rejected some of the work. Start the run again, and the agent will rebuild that work."
        return "The run was stopped before it finished. Run it again to resume." if self.events else ""

    @property
    def spending(self) -> Spending | None:
        """What all the runs in the log used, if the model reported anything."""
        return add_up(self.events)

    @property
    def cost(self) -> str:
        """Sentences about the cost and the share read from the cache, or "" if nothing was spent."""
        if not (total := self.spending):
            if is_scenario(self.home) or not self.of_kind("step"):
                return ""
            return "The cost is not known, because the agent did not report it."
        starts = [place for place, event in enumerate(self.events) if event["kind"] == "start"]
        last_run = add_up(self.events[max(starts, default=0) :])
        if not total.cost:
            said = "The cost is not known."
        elif last_run and last_run.cost and last_run != total:
            said = f"The last run cost {last_run.cost}, and all runs together cost {total.cost}."
        else:
            said = f"The work cost {total.cost}."
        if total.cost and not total.all_priced:
            said += " The cost of some calls is not known."
        if total.cached_share is not None:
            said += f" {total.cached_share:.0%} of the input was read from the cache."
        return said

    def to_json(self) -> dict[str, Any]:
        features = [
            {
                "id": each.feature.id,
                "status": each.status,
                "description": each.feature.description,
                "reason": each.reason,
                "cost": each.spending and each.spending.to_json(),
            }
            for each in self.standings
        ]
        proposals = [
            {
                "feature": proposal["feature"],
                "commit": proposal["commit"],
                "files": proposal["files"],
                "reason": proposal["reason"],
                "checks_pass": not proposal["failure"],
            }
            for each in self.standings
            if (proposal := each.proposal)
        ]
        spending = self.spending
        return {
            "outcome": self.state.outcome,
            "running": self.running,
            "steps": self.state.steps,
            "features": features,
            "cost": spending and spending.to_json(),
            "proposals": proposals,
        }


def read_morning(home: Path) -> Morning:
    """Read the current status of the run in `home`. Raise StateError if its state cannot be read."""
    held = is_held(home)  # first, so that a run which ends just now does not look killed
    state = load_state(home)
    if held:  # while a run starts, the state on disk still has the outcome of the run before
        state = replace(state, outcome=None)
    log = _Log(home, state)
    own_checks, awaited = is_scenario(home), unconfirmed(home, state)
    standings = [_standing(feature, log, state, own_checks) for feature in state.features]
    standings = [
        replace(each, status=Status.UNCONFIRMED, reason=AWAITED)
        if each.status is Status.PASSED and each.feature.id in awaited
        else each
        for each in standings
    ]
    return Morning(
        home,
        state,
        tuple(standings),
        tuple(log.events),
        held,
        log.context_sizes,
        log.latest,
        log.last_context,
    )


class _Log:
    """The parts of the event log that `Morning` needs. To save memory, it keeps few of the long texts."""

    def __init__(self, home: Path, state: RunState) -> None:
        self.events: list[Event] = []
        self.by_feature: dict[str, list[Event]] = {}
        self.last_attempts: dict[str, StepEvent] = {}
        self.agents_words: dict[str, str] = {}
        self.context_sizes: dict[int, int] = {}
        self.latest: Event | None = None
        self.last_context = ""
        self._open = {feature.id for feature in state.features if not feature.passes}
        for event in stream_events(home):
            self._take(event)
        self.proposals = open_proposals(self.events)
        baselines = select(self.events, BaselineEvent)
        self.cannot_fail = baselines[-1]["passed"] if baselines else {}  # the reason for each such check

    def _take(self, event: Event) -> None:
        outline = outline_of(event)
        if event["kind"] in ("start", "step", "fault"):
            self.latest = event
        if event["kind"] == "start":
            self.last_context = ""
        if event["kind"] == "step" and outline["kind"] == "step":
            outline["reason"] = clip(event["reason"], _SHORT)
            self.last_context = event["context"]
            self.context_sizes[event["number"]] = len(event["context"])
            self.agents_words[event["feature"]] = clip(talk_in(event["reply"]), _SHORT)
            if event["feature"] in self._open:
                reply, told = clip(event["reply"], _QUOTED), clip(event["observation"], _QUOTED)
                attempt: StepEvent = {
                    **outline,
                    "reason": event["reason"],
                    "reply": reply,
                    "observation": told,
                }
                self.last_attempts[event["feature"]] = attempt
        self.events.append(outline)
        self.by_feature.setdefault(str(event.get("feature", "")), []).append(outline)


def before_the_night(home: Path, features: tuple[Feature, ...], marked: Container[str] = ()) -> Morning:
    """Return the standings of a repository that has no state yet. Its first run may be starting.

    `marked` has the ids that the user's list marks as passing.
    """
    pending = tuple(Standing(f, Status.PENDING, _MARKED if f.id in marked else "") for f in features)
    return Morning(home, RunState("", features), pending, running=is_held(home))


def rejections(events: Iterable[Event]) -> dict[str, list[str]]:
    """Return the user's reasons, oldest first, for each rejected feature that has not passed again."""
    reasons: dict[str, list[str]] = {}
    passed_since: set[str] = set()
    for event in events:
        if event["kind"] == "rejection":
            reasons.setdefault(event["feature"], []).append(event["reason"])
            passed_since.discard(event["feature"])
        elif event["kind"] == "green":
            passed_since.add(event["feature"])
    return {name: each for name, each in reasons.items() if name not in passed_since}


def _standing(feature: Feature, log: _Log, state: RunState, own_checks: bool) -> Standing:
    events, attempt = log.by_feature.get(feature.id, []), log.last_attempts.get(feature.id)
    verdict, reason = (attempt["verdict"], attempt["reason"]) if attempt else (None, "")
    proposal = log.proposals.get(feature.id)
    turns = [event for event in events if event["kind"] in ("step", "green", "rejection")]
    last = [event for event in events if event["kind"] in ("step", "green", "decision")][-1:]
    if rejected := select(turns[-1:], RejectionEvent):
        status = Status.PENDING if own_checks or feature.check else Status.UNVERIFIED
        reason = rejected[0]["reason"]
    elif not (own_checks or feature.check):
        status, reason = Status.UNVERIFIED, "It has no check, so nobody knows whether it works."
    elif feature.passes:
        status, reason = Status.PASSED, ""
    elif feature.id in log.cannot_fail:
        status, reason = Status.UNVERIFIED, log.cannot_fail[feature.id]
    elif any(decision["accepted"] for decision in select(last, DecisionEvent)):
        status, reason = Status.PENDING, _ACCEPTED
    elif proposal and proposal["waits"]:  # its verdict depends on a person's decision
        status = Status.PENDING
    elif verdict == Verdict.NOT_VERIFIED:
        status = Status.UNVERIFIED
    elif verdict == Verdict.FAILED:
        status = Status.FAILED
    elif feature.id in state.failures:  # it passed, but then failed in a fresh clone
        status, reason = Status.FAILED, state.failures[feature.id][-1]
    else:
        status, reason = Status.PENDING, ""
    greens = select(events, GreenEvent)
    steps = [step_of(event, 0) for event in events if event["kind"] in _ATTEMPTS]
    return Standing(
        feature,
        status,
        reason=state.set_aside.get(feature.id, reason),
        set_aside=feature.id in state.set_aside,
        last_attempt=attempt,
        agents_words=log.agents_words.get(feature.id, ""),
        step=steps[-1] if steps else 0,
        commit=greens[-1]["commit"] if feature.passes and greens else "",
        judgement=_current_judgement(events),
        rejected=bool(rejected),
        proposal=proposal,
        spending=add_up(events),
    )


def _current_judgement(events: list[Event]) -> JudgementEvent | None:
    """Return the last opinion among one feature's events, unless it is about work that was replaced."""
    judgement = None
    for event in events:
        if event["kind"] == "judgement":
            judgement = event
        elif event["kind"] == "rejection" or (
            event["kind"] == "green" and judgement and event["step"] > judgement["step"]
        ):
            judgement = None
    return judgement


def is_held(home: Path) -> bool:
    """Return whether a live process has locked the folder. The lock file also remains after a kill."""
    try:
        with (home / LOCK_FILE).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return False
    return False
