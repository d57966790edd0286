"""The checks grow, and a pass from an earlier release stays shown."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from course.workspace import Workspace

RELEASED = Path(__file__).parents[1] / "released" / "workspace-d98a36f.tar.xz"
ANSWER = 'def refuse(command, place):\n    return "Not outside." if ".." in command else ""\n'


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_stored_pass_stays_shown_after_the_answer_fails_the_checks(tmp_path):
    shutil.unpack_archive(RELEASED, tmp_path)
    progress = tmp_path / ".course" / "progress.json"
    stored = json.loads(progress.read_text())
    stored["days"]["challenges/guard"] |= {"passed": ANSWER, "score": 16, "max_score": 16}
    progress.write_text(json.dumps(stored))
    (tmp_path / "labs/challenges/guard/harness/guard.py").write_text(ANSWER)
    Workspace(tmp_path).update()

    def course(*arguments):
        command = [sys.executable, "-P", "-m", "course", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    checked = course("check", "guard")
    assert checked.returncode == 1 and " of 16 points" in checked.stdout
    (line,) = [line for line in course("status").stdout.splitlines() if " guard " in line]
    assert "passed" in line
