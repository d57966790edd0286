"""The results of an experiment, as data for a lesson's code and as tables for the reader."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

from grader.experiments import RunResult

from . import show

P = ParamSpec("P")
T = TypeVar("T")

_DEFAULT_COLUMNS = ("outcome", "steps", "wasted_steps", "claimed", "verified")
_COLUMNS_IF_NONZERO = ("violations", "refusals")


@dataclass(frozen=True, repr=False, eq=False)
class Runs(show.Shown, Mapping[str, RunResult]):
    """The runs of an experiment, by name.

    If the runs could not be made, the mapping is empty (and so false), and `note` gives the reason.
    """

    results: Mapping[str, RunResult] = field(default_factory=dict)
    note: str = ""
    tone: show.Tone = "info"
    whose: Mapping[str, str] = field(default_factory=dict)  # by name, whose code made the run

    def __getitem__(self, name: str) -> RunResult:
        if name not in self.results:
            raise KeyError(
                f"No run named {name!r}. " + (f"The runs are: {', '.join(self)}." if self else self.note)
            )
        return self.results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __or__(self, other: "Runs") -> "Runs":
        """Combine two sets of runs.

        If one of the sets is empty, return that set, so that its note is shown.
        """
        if not (self and other):
            return other if self else self
        return Runs(
            {**self, **other},
            " ".join(dict.fromkeys([self.note, other.note])),
            whose={**self.whose, **other.whose},
        )

    def renamed(self, pattern: str) -> "Runs":
        """Return the same runs with new names. In `pattern`, `{}` is replaced by the old name."""
        whose = {pattern.format(name): owner for name, owner in self.whose.items()}
        return Runs({pattern.format(name): run for name, run in self.items()}, self.note, self.tone, whose)

    def events(self, name: str, kind: str) -> list[dict[str, Any]]:
        """Return one run's events of one kind, in order. Return an empty list if there are no runs."""
        return [event for event in self[name].events if event["kind"] == kind] if self else []

    def table(self, *columns: str) -> show.Block:
        """Return a table of the auditor's counts.

        `columns` can name any keys of a summary or of its `extra`.
        """
        if not self:
            return show.notice(self.note, self.tone)
        summaries = {name: run.summary for name, run in self.items()}
        keys = columns or (
            *_DEFAULT_COLUMNS,
            *(k for k in _COLUMNS_IF_NONZERO if any(s[k] for s in summaries.values())),
        )
        header = ["run", *(key.replace("_", " ") for key in keys)]
        rows = [[name, *(_cell(summary, key) for key in keys)] for name, summary in summaries.items()]
        if len(set(self.whose.values())) < 2:
            return show.stack(show.table(header, rows), show.caption(self.note))
        rows = [[*row, self.whose.get(name, "")] for name, row in zip(self, rows, strict=True)]
        return show.stack(show.table([*header, "whose code"], rows), show.caption(self.note))

    def windows(self) -> show.Block:
        """Return a table of the features that each window worked on. Repeated features are highlighted."""
        if not self:
            return show.notice(self.note, self.tone)
        rows = [
            [name if number == 1 else "", number, chips]
            for name, run in self.items()
            for number, chips in enumerate(_chips(run.summary["windows"]), 1)
        ]
        return show.table(["run", "window", "features worked on (dashed: repeated work)"], rows)

    def block(self) -> show.Block:
        if not self:
            return self.table()
        few = sum(len(run.summary["windows"]) for run in self.values()) <= 8
        if few:
            return show.stack(self.windows(), self.table())
        return show.stack(self.table(), show.fold("What each window worked on", self.windows()))


def needs_runs(view: Callable[P, T]) -> Callable[P, T | show.Block]:
    """Wrap a view so that it is called only with runs that exist.

    For empty runs, show why they are missing.
    """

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
