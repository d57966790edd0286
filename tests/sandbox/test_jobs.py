"""Commands behave alike in a sandbox and outside, and nothing outlives its job."""

import os
import select
import subprocess
import sys

import pytest

BOTH = pytest.mark.parametrize("confine", [pytest.param(True, marks=pytest.mark.sandbox), False])


@pytest.fixture
def pipe(user):
    """A pipe in the work folder, and a function that says whether its last writer has gone."""
    os.mkfifo(user.work / "pipe")
    reading = os.open(user.work / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda seconds: bool(select.select([reading], [], [], seconds)[0])
    os.close(reading)


@BOTH
def test_input_output_and_exit_codes(user, confine):
    job, chunks = user.job(user.sandbox(confine=confine)), []
    result = job.run("wc -c; echo $A >&2; exit 3", 120, "é" * 500_000, {"A": "b"}, chunks.append)
    assert (result.exit_code, result.output.split()) == (3, ["1000000", "b"])
    assert b"".join(chunks).split() == [b"1000000", b"b"]
    assert job.run("cat; yes | head -n 1; kill -9 $$", 120).exit_code == -9
    assert job.run("yes | head -n 1", 120).output == "y"


@BOTH
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a time-out ends the whole job")
def test_a_time_out_ends_what_that_command_started_and_nothing_earlier(user, pipe, confine):
    job = user.job(user.sandbox(confine=confine))
    job.run("sleep 600 & echo $! > service", 120)
    while not (user.work / "started").exists():  # on a busy machine the time can run out before that
        assert job.run("exec 3> pipe; setsid sleep 600 & touch started; sleep 600", 0.3).exit_code is None
    assert pipe(60)
    assert job.run("kill -0 $(cat service)", 120).exit_code == 0


@pytest.mark.sandbox
def test_the_end_of_a_job_ends_even_a_process_that_hides(user, pipe):
    job = user.job()
    job.run("exec 3> pipe; env -i setsid sleep 600 &", 120)
    assert not pipe(0)
    job.end()
    assert pipe(0)
    assert job.run("echo again", 120).output == "again"


@pytest.mark.sandbox
def test_a_killed_harness_leaves_no_process(user, pipe):
    program = f"""
import contextlib, os, pathlib
from nightrun.sandbox import CHECKS, Sandbox
from nightrun.tools.keys import Keys
work = pathlib.Path({str(user.work)!r})
job = Sandbox(work / "a", work.parent / "b", Keys()).runner(work, CHECKS).job(contextlib.ExitStack())
assert job.run("exec 3> pipe; env -i setsid sleep 600 &", 120).exit_code == 0
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -9
    assert pipe(60)
