"""A download and a roster, each read in the light of the other."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from nightrun.core.types import HarnessError

from ..labs import Lab
from .identity.class_list import read_class_list
from .identity.hand_in import HandIn
from .identity.platforms import Knows
from .layout import hand_ins
from .roster import Enrolment, match


@contextlib.contextmanager
def enrolled(
    submissions: Path,
    labs: Sequence[Lab],
    roster: Path | None = None,
    skip: Collection[Path] = (),
    groups: str | None = None,
    encoding: str | None = None,
) -> Iterator[tuple[list[HandIn], Enrolment | None, list[str]]]:
    """Everybody who gets a row, with files readable until the block ends; the matches; and notices."""
    knows: Knows = lambda name: ()  # noqa: E731
    if roster:
        # The hand-ins' names show how to read the roster, and its students then show how the folders lie.
        with hand_ins(submissions, labs, skip, encoding) as (found, _):
            knows = read_class_list(roster, found, encoding).knows
    with hand_ins(submissions, labs, skip, encoding, knows) as (found, notices):
        if not found:
            advice = "It should hold a folder for each student, or a zip from Canvas, Moodle or Blackboard."
            raise HarnessError(" ".join([f"There are no hand-ins in {submissions}.", *notices[:3], advice]))
        if roster:
            enrolment = match(read_class_list(roster, found, encoding), found, groups)
            yield [*enrolment.students, *enrolment.unmatched], enrolment, [*notices, *enrolment.notices]
        else:
            yield found, None, notices
