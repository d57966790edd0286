"""Remembers the agent's notes, and how its last attempt at each feature ended.

All of this is read from the event log. So it survives a rollback, a new window and a new night, and it is
never committed.
"""

from dataclasses import dataclass

from ..core.types import NOTHING, Action, Verdict
from ..disk.events import AssignmentEvent, Event, StepEvent, stream_events
from ..loop.run import Run
from .messages import blocked_reason, text_of


@dataclass(frozen=True)
class EarlierAttempt:
    ending: str = ""  # why it was given up
    failure: str = ""  # what the last failed claim showed
    commit: str = ""  # holds the changes that were last rolled back


class Journal:
    def __init__(self, run: Run) -> None:
        self.notes: dict[str, str] = {}  # each note, oldest first, with the feature that was in hand
        self.earlier: dict[str, EarlierAttempt] = {}  # for each open feature that has had one
        self.in_hand = ""  # the feature of the present attempt
        self.failure = ""  # what its last failed claim showed
        self.blocked = ""  # the reason, if the last step said that it is blocked
        self.steps_tonight = 0
        self.steps_in_window = 0
        for event in stream_events(run.home):
            self._read(event)
        run.log.listeners.append(self._read)

    def take_in_hand(self, run: Run, feature_id: str) -> None:
        """Log that a feature is assigned, unless it is already the current feature."""
        if feature_id != self.in_hand:
            run.log.add(AssignmentEvent(kind="assignment", step=run.state.steps + 1, feature=feature_id))

    def _read(self, event: Event) -> None:
        match event["kind"]:
            case "start":
                self.steps_tonight = self.steps_in_window = 0
                self._begin("")
            case "window":
                self.steps_in_window = 0
            case "assignment":
                self._begin(event["feature"])
            case "step":
                self._read_step(event)
            case "intervention" if event["action"] == "roll back" and self.in_hand:
                self._end_attempt(self.in_hand, event["reason"], event.get("kept", ""))
            case "intervention" if "feature" in event:
                self._end_attempt(event["feature"], event["reason"])
            case "end" if self.failure:  # the attempt changed no file, so nothing was rolled back
                self._end_attempt(self.in_hand, event["reason"])
            case "green":
                self.earlier.pop(event["feature"], None)
                self._begin("")
            case "rejection":  # a person found that work wrong, so its notes may be wrong too
                self.earlier.pop(event["feature"], None)
                self.notes = {text: name for text, name in self.notes.items() if name != event["feature"]}

    def _read_step(self, event: StepEvent) -> None:
        self.steps_tonight += 1
        self.steps_in_window += 1
        self.blocked = ""
        if event["feature"] not in (NOTHING, self.in_hand):  # earlier releases logged no assignments
            self._begin(event["feature"])
        if event["verdict"] == Verdict.FAILED:
            self.failure = event["observation"]
        for call in event["actions"]:
            text = text_of(Action(call["tool"], call["argument"], tuple(call["blocks"])))
            if call["tool"] == "note":
                self.notes.pop(text, None)
                self.notes[text] = self.in_hand
            elif call["tool"] == "blocked":
                self.blocked = text
        if not event["actions"] and event["feature"] == NOTHING:  # a model may say it in place of calling
            self.blocked = blocked_reason(event["reply"])

    def _begin(self, feature_id: str) -> None:
        self.in_hand, self.failure = feature_id, ""

    def _end_attempt(self, feature_id: str, ending: str, commit: str = "") -> None:
        before = self.earlier.get(feature_id, EarlierAttempt())
        failure = ""
        if feature_id == self.in_hand:
            failure = self.failure
            self._begin("")
        self.earlier[feature_id] = EarlierAttempt(ending, failure or before.failure, commit or before.commit)
