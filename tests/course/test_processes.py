"""The command as a process: in unfriendly surroundings, and stopped half way."""

import json
import os
import signal
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from grader.labs import find_lab

pytestmark = pytest.mark.slow


@pytest.fixture
def environment(tmp_path, plain_git_config):
    """An empty home, so no git identity, and no cache, so every run is real."""
    home, scratch = tmp_path / "home", tmp_path / "outer repo" / "临时 files"
    home.mkdir()
    (home / ".gitconfig").symlink_to(plain_git_config)
    scratch.mkdir(parents=True)
    unwanted = ("GIT_", "JUPYTER", "XDG_", "NIGHTRUN_CACHE", "EMAIL")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    return kept | {"HOME": str(home), "TMPDIR": str(scratch), "GIT_CONFIG_NOSYSTEM": "1"}


def test_an_enclosing_repository_is_left_alone(launch, environment, tmp_path, lab, answer):
    outer = tmp_path / "outer repo"
    (outer / "theirs.txt").write_text("theirs")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Theirs"]):
        subprocess.run(["git", *arguments], cwd=outer, env=environment, check=True, capture_output=True)
    (outer / "theirs.txt").write_text("not committed")

    def repository():
        return {path: path.read_bytes() for path in (outer / ".git").rglob("*") if path.is_file()}

    def course(*arguments, cwd):
        process = launch(*arguments, environment=environment | in_a_hook, cwd=cwd).process
        out, err = process.communicate()
        assert process.returncode == 0, err
        return out

    before = repository()
    in_a_hook = {"GIT_DIR": str(outer / ".git"), "GIT_INDEX_FILE": str(outer / ".git" / "index")}
    course("init", "我的 课程", cwd=outer)
    root = outer / "我的 课程"
    (root / "labs" / lab.slug / "harness" / lab.module).write_text(answer)
    run = json.loads(course("run", 1, "--json", cwd=root))["runs"]["baseline"]

    assert run["windows"] == [["F01", "F02", "F03"]] * 2
    assert (run["steps"], run["wasted_steps"], run["verified"], run["total"]) == (6, 3, 3, 40)
    assert repository() == before
    assert (outer / "theirs.txt").read_text() == "not committed"
    assert os.listdir(environment["TMPDIR"]) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.exhaustive_except("9")
def test_no_process_outlives_a_stopped_run(launch, environment, workspace, lab, tmp_path, number):
    started = tmp_path / "started"
    workspace.save_answer(
        lab,
        "import subprocess\n"
        "def run_windows(ops, windows, steps):\n"
        "    child = subprocess.Popen(['sleep', '600'])\n"
        f"    open({str(started)!r}, 'w').close()\n"
        "    child.wait()\n",
    )
    family = launch("run", 1, environment=environment, cwd=workspace.root)
    family.wait_until(started.exists)
    assert "sleep" in [process.name() for process in family.living()]

    os.killpg(family.process.pid, number)  # as a terminal does
    err = family.process.communicate(timeout=60)[1]
    family.wait_until(lambda: not family.living())
    assert "Traceback" not in err
    if number != signal.SIGKILL:
        assert family.process.returncode == 128 + number
        assert os.listdir(environment["TMPDIR"]) == []


@pytest.mark.parametrize(
    "number", [pytest.param(signal.SIGINT, marks=pytest.mark.exhaustive), signal.SIGTERM]
)
def test_start_serves_the_first_unfinished_day_and_leaves_nothing(
    launch, environment, workspace, lab, answer, passed, number
):
    settings = Path(environment["HOME"], ".jupyter")  # a learner's own token settings do not apply
    settings.mkdir()
    (settings / "jupyter_server_config.py").write_text("c.ServerApp.token = ''")
    (settings / "jupyter_lab_config.py").write_text(
        "c.IdentityProvider.token = 'theirs'\nc.PasswordIdentityProvider.token = ''"
    )
    day = 1
    if number == signal.SIGTERM:
        workspace.record_check(lab, answer, passed)
        day = 2
        if not (second := workspace.notebook(find_lab(2))).exists():
            second.write_bytes(workspace.notebook(lab).read_bytes())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    family = launch("start", "--no-browser", environment=environment | {"JUPYTER_PORT": str(port)})
    assert family.process.stdout.readline().startswith(f"Day {day}:")
    url = urlsplit(family.process.stdout.readline().strip())
    assert (url.netloc, url.path) == (f"127.0.0.1:{port}", f"/lab/tree/notebooks/{find_lab(day).slug}.ipynb")

    def fetch(path, data=None, query=url.query):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{url.netloc}{path}?{query}", data, timeout=60) as response:
            return response.read().decode()

    page = json.loads(fetch(url.path).split('type="application/json">')[1].split("</script>")[0])
    assert {"@jupyter/nbgrader", "@jupyterlab/apputils-extension:announcements"} <= set(
        page["disabledExtensions"]
    )
    with pytest.raises(urllib.error.HTTPError, match="404"):
        fetch("/formgrader")
    with pytest.raises(urllib.error.HTTPError, match="403"):
        fetch("/api/contents", query="")
    with pytest.raises(urllib.error.HTTPError, match="403"):
        fetch("/nightrun/saving", query="token=theirs")
    fetch("/api/kernels", b"{}")
    family.wait_until(lambda: any("ipykernel_launcher" in each.cmdline() for each in family.living()))
    (kernel,) = [each for each in family.living() if "ipykernel_launcher" in each.cmdline()]
    assert kernel.cmdline()[0] == sys.executable

    family.process.send_signal(number)
    err = family.process.communicate(timeout=60)[1]
    assert family.living() == []
    assert "Traceback" not in err


@pytest.mark.exhaustive
def test_start_says_when_the_port_is_taken(course, monkeypatch, environment, tmp_path):
    monkeypatch.setenv("HOME", environment["HOME"])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("JUPYTER_PORT", str(taken.getsockname()[1]))
        result = course("start", "--no-browser")
    assert result.code == 2
    assert "set JUPYTER_PORT to a free port" in result.err
    assert (tmp_path / "workspace" / "labs").is_dir()
