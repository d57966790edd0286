import subprocess
import sys

from nightrun.core.process import ProcessGroup

BACKGROUND = ["/bin/sh", "-c", "sleep 600 & echo started"]


def test_closing_a_group_ends_what_its_children_left_behind():
    with ProcessGroup() as group:
        child = group.spawn(BACKGROUND, stdout=subprocess.PIPE)
        assert child.stdout.readline() == b"started\n"
    # The pipe reaches its end only when the sleep, which holds it too, is gone.
    assert child.communicate(timeout=60)[0] == b""


def test_a_group_ends_when_its_owner_is_killed():
    script = f"from nightrun.core.process import *; g = ProcessGroup(); g.spawn({BACKGROUND}); input()"
    owner = subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert owner.stdout.readline() == b"started\n"
    owner.kill()
    assert owner.communicate(timeout=60)[0] == b""
