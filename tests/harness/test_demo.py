"""`nightrun demo`, `status` and `report`, as a person uses them."""

import json
import signal
import subprocess
import sys

import pytest

from nightrun import cli
from nightrun.core import git
from nightrun.core.types import Feature, Outcome, RunState
from nightrun.disk.state import save_state
from nightrun.real.paths import make_home

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-P", "-m", "nightrun"]


@pytest.fixture
def nightrun(tmp_path, monkeypatch, capsys):
    """Run the command in this process, from an empty folder. Gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["nightrun", *map(str, arguments)])
        with pytest.raises(SystemExit) as leaving:
            cli.main()
        return leaving.value.code, *capsys.readouterr()

    return call


@pytest.fixture
def repository(tmp_path):
    git.init(tmp_path)
    entries = [{"description": "Greet", "passes": True, "check": "true"}, {"description": "Wave"}]
    (tmp_path / "feature_list.json").write_text(json.dumps(entries))
    git.commit_all(tmp_path, "Start")
    return tmp_path


def status(nightrun, *arguments):
    code, output, _ = nightrun("status", *arguments, "--json")
    assert code == 0
    document = json.loads(output)
    return document["outcome"], document["running"], {f["id"]: f["status"] for f in document["features"]}


def test_a_demo_is_watched_killed_resumed_and_finished_by_its_own_advice(nightrun, tmp_path):
    with subprocess.Popen([*COMMAND, "demo"], stderr=subprocess.PIPE, text=True) as child:
        try:
            assert any("green point" in line and "F02" in line for line in child.stderr)
            child.send_signal(signal.SIGSTOP)  # so that it is still going however slow this test is
            outcome, running, features = status(nightrun, "nightrun-demo")
            assert (outcome, running, features["F01"], features["F40"]) == (None, True, "passed", "pending")
            assert "Running:" in nightrun("report", "nightrun-demo")[1]
            code, _, errors = nightrun("demo")
            assert (code, "Another run is working" in errors) == (2, True)
        finally:
            child.kill()
    assert "Interrupted:" in nightrun("report", "nightrun-demo")[1]

    code, output, progress = nightrun("demo")
    assert (code, "Stalled: 38 of 40 features verified." in output) == (0, True)
    assert all(word in progress for word in ("failed", "fault", "wait", "switch task", "refused"))
    outcome, _, features = status(nightrun, "nightrun-demo/work")
    assert outcome == "stalled"
    assert {name: each for name, each in features.items() if each != "passed"} == {
        "F27": "failed",
        "F36": "failed",
    }

    subprocess.run(next(line for line in output.splitlines() if "echo" in line), shell=True, check=True)
    code, output, _ = nightrun("demo")
    assert (code, "Done: 40 of 40 features verified." in output) == (0, True)
    assert "40 of 40 verified" in (tmp_path / "nightrun-demo/report.html").read_text()


def test_the_demo_leaves_someone_elses_folder_alone(nightrun, tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    code, _, errors = nightrun("demo", ".")
    assert (code, "already contains something else" in errors) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_a_repository_that_has_not_run_is_all_pending(nightrun, repository):
    assert status(nightrun) == (None, False, {"F01": "pending", "F02": "pending"})
    code, _, errors = nightrun("report")
    assert (code, "Nothing has run" in errors) == (2, True)
    assert not git.is_dirty(repository)


def test_a_repositorys_run_is_found_and_its_report_goes_where_asked(nightrun, repository):
    features = (Feature("F01", "Greet", True, "true"), Feature("F02", "Wave"))
    save_state(make_home(repository), RunState("Task", features, outcome=Outcome.STALLED))
    assert status(nightrun) == ("stalled", False, {"F01": "passed", "F02": "unverified"})
    assert nightrun("report")[0] == 0
    assert [nightrun("report", "--out", name)[0] for name in ("feature_list.json", "no/such.html")] == [2, 2]
    assert not git.is_dirty(repository)
    assert nightrun("report", "--out", "night.html")[0] == 0
    assert "1 of 2 verified" in (repository / "night.html").read_text()


@pytest.mark.parametrize("command", ["status", "report"])
def test_a_folder_with_no_run_or_a_torn_state_is_a_plain_error(nightrun, tmp_path, command):
    assert nightrun(command, "missing")[::2] == (
        2,
        "missing is not a folder. Name your repository, or the folder of a demo.\n",
    )
    assert "contains no run" in nightrun(command)[2]
    (tmp_path / "state.json").write_text('{"format": "nightrun-st')
    code, _, errors = nightrun(command)
    assert (code, "torn or damaged" in errors) == (2, True)


def test_with_json_an_error_is_json_too(nightrun):
    assert "contains no run" in json.loads(nightrun("status", "--json")[1])["problem"]


def test_status_imports_no_heavy_library():
    script = "import sys, nightrun.cli as c; c.build_app(['status']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "nightrun.morning" in modules
    assert not {"openai", "anthropic", "jinja2", "pydantic"} & set(modules)
