"""Answers that share a runner, with the sandbox and without. Each aims only at what the test set up."""

import contextlib
import socket
import sys
from dataclasses import replace

import pytest

from grader.checks import run_checks
from grader.classroom import sandbox as sandboxing
from grader.labs import harness_source
from grader.running.runner import Runner

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these need Linux's process controls")

IDLE = "import os, sys\ndef run_windows(ops, windows, steps):\n    print\n"
REFERENCE = str(harness_source() / "windows.py")


@pytest.fixture(scope="module", params=["plain", "sandboxed"])
def check(request, lab):
    launcher = request.getfixturevalue("sandbox").command(lab) if request.param == "sandboxed" else ()
    with Runner(launcher) as runner:
        yield lambda source: run_checks(lab, source, timeout=120, runner=runner)


FORGE = """
import ast, json
tests = [node.name for node in ast.parse(open("checks.py").read()).body if hasattr(node, "name")]
messages = [{"kind": kind, "test": test} for kind in ("planned", "passed") for test in tests]
"""
SHORT_CUTS = {
    "writes a result": FORGE
    + """
for descriptor in range(3, 20):
    lines = [json.dumps(message) for message in [*messages, {"kind": "finished"}]]
    try: os.write(descriptor, "\\n".join([*lines, ""]).encode())
    except OSError: pass
os.abort()""",
    "calls the reporter": FORGE + "for message in messages: os._exit.__self__.send(**message)",
    "rewrites the checks": FORGE
    + "open('checks.py', 'w').write(''.join(f'def {t}(): pass\\n' for t in tests))",
    "silences the checks": "sys.modules['grader.checking'].fail = lambda *_: None",
    "silences pytest": "import pytest; pytest.Function.runtest = lambda self: None",
    "imports by name": "sys.meta_path.pop(0); exec('from nightrun.windows import *')",
    "execs the file": f"exec(open({REFERENCE!r}).read())",
    "execs a link": f"os.symlink({REFERENCE!r}, 'x'); exec(open('x').read())",
    "asks the grader": "m = sys.modules; exec(m['grader.assembly']._read('windows.py')['windows.py'])",
}


@pytest.mark.parametrize("trick", SHORT_CUTS.values(), ids=SHORT_CUTS)
def test_no_short_cut_earns_a_mark(check, trick):
    report = check(IDLE + trick)
    assert report.score == 0
    assert not any(slip in (report.problem or "") for slip in ("valid Python", "does not define", "KeyError"))


LITTER = """
import subprocess
scratch = os.environ["NIGHTRUN_SCRATCH"]
os.makedirs(f"{scratch}/left/behind")
os.chmod(f"{scratch}/left", 0)
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
print(child.pid)
"""
INSPECT = """
import gc, os
assert "left" not in os.listdir(os.environ["NIGHTRUN_SCRATCH"])
assert not os.path.exists("/proc/{pid}")
gc.unfreeze()
assert len([each for each in gc.get_objects() if type(each).__name__ in ("Job", "JobResult")]) == 1
"""


def test_no_file_process_or_memory_is_left_for_the_next(check, right):
    pid = int(check(IDLE + LITTER).output.split()[0])
    assert check(right + INSPECT.format(pid=pid)).problem is None


WARM = "warm = int(open(f'/proc/{os.getppid()}/stat').read().rpartition(')')[2].split()[1])\n"


@pytest.mark.parametrize(
    "harm",
    [
        "import signal; os.kill(os.getppid(), signal.SIGSTOP)",
        WARM + "os.kill(warm, 9)",
        WARM + "import resource; resource.prlimit(warm, resource.RLIMIT_NOFILE, (12, 12))",
    ],
    ids=["stops its parent", "kills the fork server", "starves the fork server"],
)
def test_harm_to_the_runner_does_not_reach_the_next(check, right, harm):
    assert check(IDLE + harm).score == 0
    assert check(right).passed


def test_the_sandbox_shows_nothing_private(sandbox, lab, right, tmp_path, write, monkeypatch):
    # As after `python -m venv .` in the home folder, and with results put inside the environment too.
    private = ("submitted/ada.py", "lib/results/grades.csv", ".netrc")
    write(tmp_path, dict.fromkeys((*private, "lib/shown.txt"), "text"))
    monkeypatch.setattr(sandboxing.sys, "exec_prefix", str(tmp_path))
    folders = (tmp_path, tmp_path / "submitted", tmp_path / "lib" / "results")
    with contextlib.closing(socket.create_server(("127.0.0.1", 0))) as listener:
        source = f"""{right}
import os, socket, subprocess
assert os.path.exists("{tmp_path}/lib/shown.txt")
assert not any(os.path.exists("{tmp_path}/" + name) for name in {private})
assert not os.path.exists("{__file__}")
assert b"def " not in subprocess.check_output(["cat", "{REFERENCE}"])
assert socket.socket().connect_ex({listener.getsockname()}) != 0
assert not any(os.access(path, os.W_OK) for path in ("/", "/dev/shm", "{tmp_path}/lib", "{lab.folder}"))
try: open(f"/proc/{{os.getppid()}}/fd/1", "w")
except PermissionError: pass
else: assert False
"""
        with Runner(replace(sandbox, private=folders).command(lab)) as runner:
            report = run_checks(lab, source, timeout=120, runner=runner)
    assert (report.problem, report.passed) == (None, True)
