"""Reads a download, and matches its submissions to the students on a roster."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from nightrun.core.types import HarnessError

from ..labs import Lab
from .identity.roster import Roster
from .identity.submission import Submission
from .layout import open_submissions
from .matching import Matching, match


@contextlib.contextmanager
def open_download(
    download_path: Path,
    labs: Sequence[Lab],
    roster: Roster | None = None,
    skip: Collection[Path] = (),
    groups: str | None = None,
    encoding: str | None = None,
) -> Iterator[tuple[list[Submission], Matching | None, list[str]]]:
    """Open a download, and yield the submissions, the matches with the roster, and notices.

    There is one submission for everyone who gets a row. Its files can be read until the block ends.
    """
    find_students = roster.find_students if roster else lambda name: ()
    with open_submissions(download_path, labs, skip, encoding, find_students) as (found, notices):
        if not found:
            advice = "Use your learning platform's download, or a folder with one folder for each student."
            raise HarnessError(
                " ".join([f"There are no submissions in {download_path}.", *notices[:3], advice])
            )
        if roster:
            matching = match(roster, found, groups)
            yield [*matching.students, *matching.unmatched], matching, [*notices, *matching.notices]
        else:
            yield found, None, notices
