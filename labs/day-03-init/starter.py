# ANSWER CELL: running it saves it into your lab.
"""Day 3: the routine that starts every window."""

from harness.core.types import SERVICE_UP, Verdict
from harness.tools.workplace import Workplace

RECENT = 3
REPAIR = "Repair the service before any new work:"


def start_shift(place: Workplace) -> str:
    """Look at the project, start the service, and return a report for the window's opening.

    Call these once each, in this order. They give the report's lines, in the same order:

        place.where()      one line: report it as it is
        place.notes()      a list of lines, oldest first: report the newest RECENT, in the order given
        place.git_log()    a list of lines, newest first: report the newest RECENT, in the order given
        place.checklist()  Feature objects, with `.passes`: report f"{passing} of {total} features pass."

    Then call `place.run_init()` once. Its result has an `exit_code` (None after a time-out) and an
    `output`. Only if the code is 0, call `place.smoke_test()` once, for a `verdict` and a `reason`.

    If the verdict is `Verdict.PASSED`, add a last line: f"Smoke test: {SERVICE_UP}."

    In every other case the service is broken. Add a first line instead, above all the others:
    f"{REPAIR} {cause}". The cause is the smoke test's reason or, if `init.sh` failed, the last line of
    its output that is not blank, stripped ("init.sh failed" if there is none). A model takes the
    phrase in SERVICE_UP as proof, so replace it with "..." wherever it occurs in such a report.

    Join the lines with newlines, with none at the end.
    """
    raise NotImplementedError("Day 3 exercise: write start_shift")
