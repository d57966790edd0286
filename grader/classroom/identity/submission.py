"""One person's submitted files, and functions to merge several sets of files from the same person."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from ...labs import Lab
from ..choosing import choose, lab_named
from ..files import Entry


class Platform(Enum):
    NONE = "a file's name"  # typed by a student, so it may contain mistakes
    CANVAS = "Canvas"
    MOODLE = "Moodle"
    BLACKBOARD = "Blackboard"
    BRIGHTSPACE = "Brightspace"
    GRADESCOPE = "Gradescope"
    ANONYMOUS = "an anonymous download"


@dataclass
class Submission:
    student: str
    files: list[Entry] = field(default_factory=list)
    number: str = ""  # the platform's id, Moodle's participant number or Gradescope's email address
    name: str = ""  # without the suffix that separates two people with the same name
    notes: list[str] = field(default_factory=list)
    platform: Platform = Platform.NONE
    place: tuple[str, ...] = ()  # the folders and archives that contain the submission
    other_numbers: tuple[str, ...] = ()  # Moodle uses a new number for each assignment
    origins: tuple[str, ...] = ()  # its names in the download, which do not change when it is matched

    def __post_init__(self) -> None:
        if self.platform is Platform.NONE:
            self.name = self.name or self.student


def on_different_days(submissions: Sequence[Submission], labs: Sequence[Lab]) -> bool:
    """Return whether these submissions are all for different days.

    Two submissions for the same day may come from two people.
    """
    days = [_days(each, labs) for each in submissions]
    return all(days) and sum(map(len, days)) == len(set().union(*days))


def merged(submissions: Sequence[Submission]) -> Submission:
    """Combine several submissions from one person into one submission."""
    first, *others = submissions
    if not others:
        return first
    # Keep the names of different parent folders, because they may be the only sign of a file's day.
    apart = len({each.place for each in submissions}) > 1
    files = [
        replace(file, parts=(*each.place[-1:], *file.parts)) if apart else file
        for each in submissions
        for file in each.files
    ]
    notes = list(dict.fromkeys(note for each in submissions for note in each.notes))
    numbers = (*first.other_numbers, *(each.number for each in others if each.number))
    origins = tuple(origin for each in submissions for origin in each.origins)
    return replace(first, files=files, notes=notes, other_numbers=numbers, origins=origins)


def _days(submission: Submission, labs: Sequence[Lab]) -> set[int | str]:
    if around := lab_named(submission.place, labs):
        return {around}
    choices = choose([file for file in submission.files if file.opener], labs)
    tried = {key for key, choice in choices.items() if choice.graded and choice.graded.attempt.tried}
    return tried or {key for key, choice in choices.items() if choice.graded or choice.unreadable}
