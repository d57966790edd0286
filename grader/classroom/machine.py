"""Telling a fault of the grading machine from a student's. The first stops the run, and is never a mark."""

import errno
import os
import re
import tempfile

from nightrun.core.types import HarnessError

from ..checks import CheckReport, Status
from ..labs import Lab
from ..problems import Cause
from .files import MACHINE_FAULTS
from .limits import MB

MIN_FREE, MIN_FILES = 32 * MB, 2_000  # many times what any lab's checks write
NOTHING_WRITTEN = "No marks were written."

_SYSTEM_ERRORS = re.compile(
    "|".join(map(os.strerror, (*MACHINE_FAULTS, errno.EAGAIN))) + "|disk is full|Killed"
)


def require_room() -> None:
    folder = tempfile.gettempdir()
    disk = os.statvfs(folder)
    # A disk that does not count its blocks or its files reports none at all.
    if (disk.f_blocks and disk.f_bavail * disk.f_frsize < MIN_FREE) or (
        disk.f_files and disk.f_favail < MIN_FILES
    ):
        raise HarnessError(
            f"The temporary folder {folder} is nearly full, so right answers could fail. {NOTHING_WRITTEN} "
            f"Free {MIN_FREE // MB} MB there, or set TMPDIR to another disk."
        )


def names_a_shortage(report: CheckReport) -> bool:
    """Whether it ran out of something that another answer, running beside it, may have taken."""
    return any(
        _SYSTEM_ERRORS.search(text) for text in (report.problem or "", *(x.message for x in report.checks))
    )


def was_run(report: CheckReport) -> bool:
    return report.cause not in (Cause.HOLLOW, Cause.UNREADABLE)


def require_passed(lab: Lab, reference: CheckReport) -> None:
    if reference.passed:
        return
    failures = (check.message for check in reference.checks if check.status is not Status.PASSED)
    reason = (reference.problem or next(failures, "")).partition("\n")[0]
    advice = (
        "Raise --timeout, or lower --jobs." if reference.cause is Cause.TIMEOUT else "Run `course doctor`."
    )
    raise HarnessError(
        f"The course's own answer fails the {lab.label} checks on this machine, so students' would too: "
        f"{reason}\n{NOTHING_WRITTEN} {advice}"
    )
