"""Reads a download, and matches its submissions to the students on a roster."""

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
    """Open a download, and yield the submissions, the matches with the roster, and notices.

    There is one submission for everyone who gets a row. Its files can be read until the block ends.
    """
    knows = roster.knows if roster else lambda name: ()
    with hand_ins(submissions, labs, skip, encoding, knows) as (found, notices):
        if not found:
            advice = "Use your learning platform's download, or a folder with one folder for each student."
            raise HarnessError(
                " ".join([f"There are no submissions in {submissions}.", *notices[:3], advice])
            )
        if roster:
            enrolment = match(roster, found, groups)
            yield [*enrolment.students, *enrolment.unmatched], enrolment, [*notices, *enrolment.notices]
        else:
            yield found, None, notices
