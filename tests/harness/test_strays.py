"""What a command leaves running in a session of its own ends with its job."""

import os
import select
from contextlib import ExitStack

import pytest

from nightrun.tools.runner import Runner

# Each writes to a pipe that closes only when the last of its processes has gone.
RESTLESS = {
    "starts one program after another": "test -e stop || exec sh stray",
    "hands over to a child": "test -e stop || { sh stray & }",
}


@pytest.mark.parametrize("habit", RESTLESS)
def test_a_stray_is_ended_whatever_it_is_in_the_middle_of(tmp_path, habit):
    (tmp_path / "stray").write_text(RESTLESS[habit])
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    try:
        for _ in range(25):
            with ExitStack() as lifetime:
                job = Runner(tmp_path).job(lifetime)
                assert job.run("setsid sh -c 'sh stray &' > pipe 2>&1", 10).exit_code == 0
            assert select.select([pipe], [], [], 5)[0] and os.read(pipe, 1) == b""
    finally:
        (tmp_path / "stop").touch()
        os.close(pipe)
