"""The parts of the report that only a run on a real repository has, such as each feature's files.

`real/steering/review.py` reads them from git.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Command:
    purpose: str
    text: str


@dataclass(frozen=True)
class FileChange:
    name: str
    how: str  # added, changed, moved or removed
    added: int = 0  # lines
    removed: int = 0


@dataclass(frozen=True)
class Concern:
    """A change that the feature's check cannot judge, so the user should review it."""

    text: str
    lines: tuple[str, ...] = ()  # what was added or removed, each after a + or a -


@dataclass(frozen=True)
class Work:
    """The changes that the branch contains for one feature."""

    files: Sequence[FileChange]
    show: str  # the command that shows it
    reject: str  # the command that removes it
    concerns: Sequence[Concern] = ()

    @property
    def added(self) -> int:
        return sum(file.added for file in self.files)

    @property
    def removed(self) -> int:
        return sum(file.removed for file in self.files)


@dataclass(frozen=True)
class Review:
    work: Mapping[str, Work] = field(default_factory=dict)
    commands: tuple[Command, ...] = ()
    decisions: Mapping[str, Sequence[Command]] = field(default_factory=dict)  # for each feature's proposal

    @property
    def to_look_at(self) -> dict[str, Work]:
        return {name: work for name, work in self.work.items() if work.concerns}
