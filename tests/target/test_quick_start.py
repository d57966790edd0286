"""A quick start must be told from an ordinary one by its time alone."""

from contextlib import ExitStack

import psutil
import pytest

from nightrun.core import target
from nightrun.core.types import CheckFailed
from nightrun.demo.quick_start import QuickNotekeeper

FIRST = target.BLUEPRINTS["F01"]


def tried(service):
    try:
        service.start()
        service.check(FIRST.feature)
        return "passed", service.log_tail()
    except CheckFailed as error:
        return str(error), service.log_tail()
    finally:
        service.stop()


def test_each_start_sees_the_code_on_disk_and_fails_as_a_cold_one_does(tmp_path):
    target.seed(tmp_path)
    (tmp_path / FIRST.path).parent.mkdir(exist_ok=True)
    before, quick, seen = set(psutil.Process().children()), QuickNotekeeper(tmp_path), []
    with ExitStack() as lifetime:
        quick.stay_warm(lifetime)
        for code in (
            "",
            target.solution("F01"),
            "import nowhere",
            "def (",
            "raise SystemExit(3)",
            "print(1)",
        ):
            (tmp_path / FIRST.path).write_text(code)
            seen.append(tried(quick))
            assert seen[-1] == tried(target.Notekeeper(tmp_path))
        assert set(psutil.Process().children()) > before, "no Python was kept waiting"
    assert set(psutil.Process().children()) == before
    assert [verdict == "passed" for verdict, _ in seen] == [False, True, False, False, False, False]
    assert tried(quick) == seen[-1]


@pytest.mark.exhaustive
def test_a_service_that_hangs_is_ended(tmp_path):
    target.seed(tmp_path)
    (tmp_path / FIRST.path).parent.mkdir(exist_ok=True)
    (tmp_path / FIRST.path).write_text(
        "import os, time\nopen('pid', 'w').write(str(os.getpid()))\ntime.sleep(600)"
    )
    quick = QuickNotekeeper(tmp_path)
    quick.timeout = 3
    with ExitStack() as lifetime:
        quick.stay_warm(lifetime)
        with pytest.raises(CheckFailed, match="no answer in time"):
            quick.start()
        quick.stop()
        left = [
            each
            for each in psutil.Process().children(recursive=True)
            if str(each.pid) == (tmp_path / "pid").read_text()
        ]
        assert psutil.wait_procs(left, timeout=60)[1] == []
