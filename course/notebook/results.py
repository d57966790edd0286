"""What an experiment gave, as data for a lesson and as a table for its reader."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

from grader.experiments import RunResult

from . import show

P = ParamSpec("P")
T = TypeVar("T")

_ALWAYS = ("outcome", "steps", "wasted_steps", "claimed", "verified")
_WHEN_ANY = ("violations", "refusals")


@dataclass(frozen=True, repr=False, eq=False)
class Runs(show.Shown, Mapping[str, RunResult]):
    """Runs by name. It is empty, and so false, when they could not be made; `note` then says why."""

    results: Mapping[str, RunResult] = field(default_factory=dict)
    note: str = ""
    tone: show.Tone = "info"
    whose: Mapping[str, str] = field(default_factory=dict)  # by name, whose code made the run

    def __getitem__(self, name: str) -> RunResult:
        if name not in self.results:
            raise KeyError(
                f"No run named {name!r}. " + (f"There is: {', '.join(self)}." if self else self.note)
            )
        return self.results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __or__(self, other: "Runs") -> "Runs":
        """The runs of both, or the empty one if either is empty."""
        if not (self and other):
            return other if self else self
        return Runs(
            {**self, **other},
            " ".join(dict.fromkeys([self.note, other.note])),
            whose={**self.whose, **other.whose},
        )

    def renamed(self, pattern: str) -> "Runs":
        """The same runs under new names, where `{}` stands for the old one."""
        whose = {pattern.format(name): owner for name, owner in self.whose.items()}
        return Runs({pattern.format(name): run for name, run in self.items()}, self.note, self.tone, whose)

    def events(self, name: str, kind: str) -> list[dict[str, Any]]:
        """One run's events of one kind, in order. None if there are no runs."""
        return [event for event in self[name].events if event["kind"] == kind] if self else []

    def table(self, *columns: str) -> show.Block:
        """The auditor's counts: the usual ones, or the named keys of a summary or of its `extra`."""
        if not self:
            return show.notice(self.note, self.tone)
        summaries = {name: run.summary for name, run in self.items()}
        keys = columns or (*_ALWAYS, *(k for k in _WHEN_ANY if any(s[k] for s in summaries.values())))
        header = ["run", *(key.replace("_", " ") for key in keys)]
        rows = [[name, *(_cell(summary, key) for key in keys)] for name, summary in summaries.items()]
        if len(set(self.whose.values())) < 2:
            return show.stack(show.table(header, rows), show.caption(self.note))
        rows = [[*row, self.whose.get(name, "")] for name, row in zip(self, rows, strict=True)]
        return show.stack(show.table([*header, "whose code"], rows), show.caption(self.note))

    def windows(self) -> show.Block:
        """What each window worked on. A feature that had been worked on before is marked."""
        if not self:
            return show.notice(self.note, self.tone)
        rows = [
            [name if number == 1 else "", number, chips]
            for name, run in self.items()
            for number, chips in enumerate(_chips(run.summary["windows"]), 1)
        ]
        return show.table(["run", "window", "worked on (dashed: not for the first time)"], rows)

    def block(self) -> show.Block:
        if not self:
            return self.table()
        few = sum(len(run.summary["windows"]) for run in self.values()) <= 8
        if few:
            return show.stack(self.windows(), self.table())
        return show.stack(self.table(), show.fold("What each window worked on", self.windows()))


def needs_runs(view: Callable[P, T]) -> Callable[P, T | show.Block]:
    """Let a view assume that its runs exist: given empty ones, it shows why they are missing instead."""

    @functools.wraps(view)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T | show.Block:
        for argument in (*args, *kwargs.values()):
            if isinstance(argument, Runs) and not argument:
                return show.caption(f"Nothing to show yet. {argument.note}")
        return view(*args, **kwargs)

    return guarded


def _cell(summary: Mapping[str, Any], key: str) -> object:
    if key == "verified":
        return show.html("<b>{}</b>&nbsp;of&nbsp;{}", summary[key], summary["total"])
    return summary[key] if key in summary else summary.get("extra", {}).get(key, "")


def _chips(windows: Sequence[Sequence[str]]) -> Iterator[show.Block]:
    seen: set[str] = set()
    for window in windows:
        chips = []
        for feature in window:
            chips.append(show.chip(feature, "warn" if feature in seen else "info"))
            seen.add(feature)
        yield show.join(chips or ["nothing"])
