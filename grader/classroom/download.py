"""Reading a download, and giving its hand-ins to the students of a roster."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from nightrun.core.types import HarnessError

from ..labs import Lab
from .identity.class_list import ClassList
from .identity.hand_in import HandIn
from .layout import hand_ins
from .roster import Enrolment, match


@contextlib.contextmanager
def enrolled(
    submissions: Path,
    labs: Sequence[Lab],
    roster: ClassList | None = None,
    skip: Collection[Path] = (),
    groups: str | None = None,
    encoding: str | None = None,
) -> Iterator[tuple[list[HandIn], Enrolment | None, list[str]]]:
    """Everybody who gets a row, with files readable until the block ends; the matches; and notices."""
    knows = roster.knows if roster else lambda name: ()
    with hand_ins(submissions, labs, skip, encoding, knows) as (found, notices):
        if not found:
            advice = "It should hold a folder for each student, or your learning platform's download."
            raise HarnessError(" ".join([f"There are no hand-ins in {submissions}.", *notices[:3], advice]))
        if roster:
            enrolment = match(roster, found, groups)
            yield [*enrolment.students, *enrolment.unmatched], enrolment, [*notices, *enrolment.notices]
        else:
            yield found, None, notices
