"""One person's files, and when two sets of files are the same person's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from ...labs import Lab
from ..choosing import choose, lab_named
from ..files import Entry


class Platform(Enum):
    NONE = "a file's name"  # which a student typed, and may have typed wrongly
    CANVAS = "Canvas"
    MOODLE = "Moodle"
    BLACKBOARD = "Blackboard"
    BRIGHTSPACE = "Brightspace"
    GRADESCOPE = "Gradescope"
    ANONYMOUS = "an anonymous download"


@dataclass
class HandIn:
    student: str
    files: list[Entry] = field(default_factory=list)
    number: str = ""  # the platform's own: an id, Moodle's participant number or Gradescope's address
    name: str = ""  # without what tells two namesakes apart
    notes: list[str] = field(default_factory=list)
    platform: Platform = Platform.NONE
    place: tuple[str, ...] = ()  # the folders and archives around it
    other_numbers: tuple[str, ...] = ()  # Moodle numbers each assignment afresh
    origins: tuple[str, ...] = ()  # what the download calls it, whichever student it is then given to

    def __post_init__(self) -> None:
        if self.platform is Platform.NONE:
            self.name = self.name or self.student


def on_different_days(hand_ins: Sequence[HandIn], labs: Sequence[Lab]) -> bool:
    """Whether these are one name's work for several days. Two for the same day may be two people's."""
    days = [_days(each, labs) for each in hand_ins]
    return all(days) and sum(map(len, days)) == len(set().union(*days))


def merged(hand_ins: Sequence[HandIn]) -> HandIn:
    first, *others = hand_ins
    if not others:
        return first
    # Where they came from different folders, the folder's name may be all that says which day a file is.
    apart = len({each.place for each in hand_ins}) > 1
    files = [
        replace(file, parts=(*each.place[-1:], *file.parts)) if apart else file
        for each in hand_ins
        for file in each.files
    ]
    notes = list(dict.fromkeys(note for each in hand_ins for note in each.notes))
    numbers = (*first.other_numbers, *(each.number for each in others if each.number))
    origins = tuple(origin for each in hand_ins for origin in each.origins)
    return replace(first, files=files, notes=notes, other_numbers=numbers, origins=origins)


def _days(hand_in: HandIn, labs: Sequence[Lab]) -> set[int | str]:
    if around := lab_named(hand_in.place, labs):
        return {around}
    choices = choose([file for file in hand_in.files if file.opener], labs)
    tried = {key for key, choice in choices.items() if choice.graded and choice.graded.attempt.tried}
    return tried or {key for key, choice in choices.items() if choice.graded or choice.unreadable}
