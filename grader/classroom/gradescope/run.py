"""Grades one submission inside Gradescope's container, as root, and writes `results/results.json`.

bubblewrap may not start in that container. So the answer runs as the user `nobody`, on a copy of the course
without the reference answer. That user cannot open the autograder's own folders.
"""

import json
import os
import pwd
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nightrun.core.types import HarnessError

from ...answers import reference_cell
from ...checks import CheckReport, Status, list_checks, run_checks
from ...labs import Lab, data_root, every_lab, find_lab, harness_source
from ...running.runner import Runner
from ..choosing import choose
from ..files import walk
from ..grades import Grade, Work, grade_all
from ..machine import require_passed, was_run
from .archive import SETTINGS, course_files

_PRIVATE = ("source", "results", "submission", "submission_metadata.json")


def main(root: Path) -> None:
    if os.geteuid() != 0:
        raise HarnessError("Run this as root, as Gradescope does. It must start the answer as another user.")
    (root / "results").mkdir(exist_ok=True)
    for path in filter(Path.exists, (root / name for name in _PRIVATE)):
        path.chmod(0o700)
    settings = json.loads((root / "source" / SETTINGS).read_bytes())
    files = [entry for entry in walk(root / "submission", above=("submission",)) if entry.opener]
    choices = choose([entry.below() for entry in files], every_lab())
    works = [Work("", lab, replace(choices[lab.key], others=())) for lab in map(find_lab, settings["labs"])]
    reports = {
        answer: _check(answer.lab, answer.source, settings["seed"])
        for work in works
        for answer in work.answers()
    }
    results = as_results(grade_all(works, reports), settings["visibility"])
    (root / "results" / "results.json").write_text(json.dumps(results, indent=1), encoding="utf-8")


def as_results(grades: Sequence[Grade], visibility: str) -> dict[str, Any]:
    """Return the results in Gradescope's format.

    Students see immediately which file was found, because they can fix a wrong upload.
    """
    found = []
    for grade in grades:
        lab, choice = grade.work.lab, grade.work.choice
        if choice.graded:
            found.append(f"{lab.label}: found `{lab.function}` in {choice.graded.where}.")
        else:
            found.append(f"{lab.label}: no answer was found. Submit {lab.name}.ipynb.")
        found += choice.notes
        if grade.report and not was_run(grade.report):
            found.append(grade.report.checks[0].message)
    tests = [test | {"visibility": visibility} for grade in grades for test in _tests(grade)]
    return {"output": "\n".join(found), "output_format": "text", "test_output_format": "text", "tests": tests}


def _tests(grade: Grade) -> Iterator[dict[str, Any]]:
    lab = grade.work.lab
    not_run = (check.result(Status.NOT_RUN, "No answer was found.") for check in list_checks(lab))
    for check in grade.report.checks if grade.report else not_run:
        score = check.points if check.status is Status.PASSED else 0
        name = f"{lab.label}: {check.name}"
        yield {"name": name, "score": score, "max_score": check.points, "output": check.message}


def _check(lab: Lab, source: str, seed: int) -> CheckReport:
    """Check an answer as the user `nobody`. Raises HarnessError if the reference answer also fails here."""
    with tempfile.TemporaryDirectory(prefix="nightrun-") as name:
        folder = Path(name).resolve()
        public = _public_copy(lab, folder / "course")
        folder.chmod(0o755)
        with Runner(_as_nobody(folder / "course", folder / "scratch")) as runner:
            report = run_checks(public, source, seed, runner=runner)
            if was_run(report) and (report.problem or not report.score):
                require_passed(lab, run_checks(public, reference_cell(lab), seed, runner=runner))
    return report


def _public_copy(lab: Lab, folder: Path) -> Lab:
    """Copy the course without this lab's reference answer, and return the lab in the copy."""
    os.umask(0o022)
    withheld = harness_source().with_name("grader") / "classroom" / "withheld.txt"
    for name, path in course_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(withheld if path == lab.source / lab.module else path, folder / name)
    return replace(lab, folder=folder / lab.folder.relative_to(data_root()))


def _as_nobody(course: Path, scratch: Path) -> list[str]:
    """Return the prefix that runs a command as `nobody`, and create a folder that this user can write to."""
    user = pwd.getpwnam("nobody")
    scratch.mkdir()
    os.chown(scratch, user.pw_uid, user.pw_gid)
    drop = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups", "--no-new-privs"]
    folders = [f"{name}={scratch}" for name in ("NIGHTRUN_SCRATCH", "HOME", "TMPDIR")]
    return [*drop, "env", f"--chdir={scratch}", f"PYTHONPATH={course}", *folders]


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except HarnessError as error:
        sys.exit(str(error))
