"""Detects failures of the grading machine. Such a failure stops the run, and never costs a student points."""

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
NOTHING_WRITTEN = "No results were written."

_SYSTEM_ERRORS = re.compile(
    "|".join(map(os.strerror, (*MACHINE_FAULTS, errno.EAGAIN))) + "|disk is full|Killed"
)


def require_disk_space() -> None:
    """Raise HarnessError if the disk for temporary files is nearly full."""
    folder = tempfile.gettempdir()
    disk = os.statvfs(folder)
    # A file system that does not count blocks or files reports a total of 0.
    if (disk.f_blocks and disk.f_bavail * disk.f_frsize < MIN_FREE) or (
        disk.f_files and disk.f_favail < MIN_FILES
    ):
        raise HarnessError(
            f"The temporary folder {folder} is nearly full, so correct answers could fail. "
            f"{NOTHING_WRITTEN} Free {MIN_FREE // MB} MB there, or set TMPDIR to another disk."
        )


def ran_out_of_resources(report: CheckReport) -> bool:
    """Return whether the answer ran out of a resource that another running answer may have used up."""
    return any(
        _SYSTEM_ERRORS.search(text) for text in (report.problem or "", *(x.message for x in report.checks))
    )


def was_run(report: CheckReport) -> bool:
    return report.cause not in (Cause.HOLLOW, Cause.UNREADABLE)


def require_passed(lab: Lab, reference: CheckReport) -> None:
    """Raise HarnessError unless the report says that the reference answer passed."""
    if reference.passed:
        return
    failures = (check.message for check in reference.checks if check.status is not Status.PASSED)
    reason = (reference.problem or next(failures, "")).partition("\n")[0]
    advice = (
        "Increase --timeout, or reduce --jobs."
        if reference.cause is Cause.TIMEOUT
        else "Run `course doctor`."
    )
    raise HarnessError(
        f"The reference answer fails the {lab.label} checks on this machine, "
        f"so students' answers would fail too: {reason}\n{NOTHING_WRITTEN} {advice}"
    )
