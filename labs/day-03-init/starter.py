# ANSWER CELL: running it saves it into your lab.
"""Day 3: the routine that starts every window."""

from harness.core.types import SERVICE_UP, Verdict
from harness.tools.workplace import Workplace

RECENT = 3
REPAIR = "Repair the service before any new work:"


def start_shift(place: Workplace) -> str:
    """Look at the project, start the service, and return a report for the window's opening.

    Call these four methods once each, in the order shown. After each call, add its lines to the report:

        place.where()      one line: report it as it is
        place.notes()      a list of lines, oldest first: report the last RECENT lines
        place.git_log()    a list of lines, newest first: report the first RECENT lines
        place.checklist()  Feature objects. Count those whose `.passes` is true, and report
                           f"{passing} of {total} features pass."

    So the report has only the newest notes and the newest commits. Do not sort or reverse either list.

    Then call `place.run_init()` once. Its result has an `exit_code` (None after a timeout) and an
    `output`. Call `place.smoke_test()` once if the exit code is 0, and do not call it otherwise.
    The smoke test's result has a `verdict` and a `reason`.

    If the verdict is `Verdict.PASSED`, add a last line: f"Smoke test: {SERVICE_UP}."

    In every other case the service is broken. Leave out the "Smoke test" line, and start the report
    with the line f"{REPAIR} {cause}". If the smoke test ran, the cause is its reason. If `init.sh`
    failed, the cause is the last non-blank line of its output, stripped. If there is no such line,
    the cause is "init.sh failed".

    A model treats the phrase in SERVICE_UP as proof that the service works. So when the service is
    broken, replace that phrase with "..." everywhere in the report.

    Join the lines with newlines. Do not add a newline at the end.
    """
    raise NotImplementedError("Day 3 exercise: write start_shift")
