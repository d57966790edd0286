"""`nightrun init`, `nightrun compare`, `course run --model`, and the example project."""

import json
import shutil
import subprocess
import sys

import pytest

from nightrun.real.config import Config, read_config

pytestmark = pytest.mark.slow

DRAFT = """@write feature_list.json
```json
[{"description": "Greet", "check": "touch ran", "passes": true}]
```
@write init.sh
```
echo ready
```
@write ../elsewhere
```
```"""


@pytest.fixture
def bare(repo):
    repo.git("rm", "-q", "feature_list.json")
    return repo


def test_init_writes_a_start_that_runs_and_keeps_what_exists(bare, nightrun):
    bare.write({"AGENTS.md": "mine"})
    assert nightrun("init", bare.path).code == 0
    assert (bare.path / "AGENTS.md").read_text() == "mine"
    assert read_config(bare.path) == Config()
    bare.git("add", "--all")
    bare.git("commit", "-qm", "Prepare")
    assert bare.agent("echo hello > hello.txt").code == 0


def test_init_warns_of_checks_that_prove_nothing(repo, nightrun):
    repo.features("A", repo.feature("B", check="touch litter"), repo.feature("C", check=None))
    text = nightrun("init", repo.path).out
    assert "A fails" in text and "the check of B passes before" in text and "C has no check" in text
    assert not (repo.path / "litter").exists()


def test_a_draft_is_corrected_and_is_not_run_before_review(bare, nightrun, provider, tmp_path):
    (tmp_path / "spec").write_text("A greeter.")
    words = ("init", bare.path, "--spec", tmp_path / "spec", *provider.options())
    provider.script = [{"text": DRAFT, "cut": True}]
    assert nightrun(*words).code == 2 and not (bare.path / "init.sh").exists()
    provider.script, provider.requests[:] = [{"text": DRAFT.replace('"Greet"', "Greet")}, {"text": DRAFT}], []
    assert nightrun(*words).code == 0
    assert "not valid JSON" in provider.requests[1]["messages"][-1]["content"]
    entry = {"id": "F01", "description": "Greet", "check": "touch ran", "passes": False}
    assert json.loads((bare.path / "feature_list.json").read_text()) == [entry]
    assert not (bare.path / "ran").exists() and not (tmp_path / "elsewhere").exists()
    assert "already exists" in nightrun(*words).text


@pytest.mark.parametrize("how", ["unconfined", pytest.param("confined", marks=pytest.mark.sandbox)])
@pytest.mark.exhaustive_except("unconfined")
def test_compare_sets_the_claim_beside_the_checked_result(repo, nightrun, provider, how):
    repo.features("A")
    lie = {"text": "@finish"}
    provider.script = [provider.builds, lie, lie, provider.builds, lie, provider.builds]
    options = ("--runs", 2, "--format", "xml", "--format", "plain", "--max-steps", 2)
    before = repo.users_side()
    rows = [
        line.split() for line in nightrun("compare", repo.path, *provider.options(), *options).out.split("\n")
    ]
    assert " ".join(rows[2]) == "xml 2 of 2 1 110 0 1 1 1"
    assert " ".join(rows[3]) == "plain 1 of 2 2 220 0 1 0.5 (0-1) 0.5 (0-1)"
    assert repo.users_side() == before and not repo.home.exists()


def test_compare_stops_at_a_bad_key(repo, nightrun, provider):
    provider.script = [(401, {}, {})]
    result = nightrun("compare", repo.path, *provider.options(), "--json")
    assert (result.code, len(provider.requests)) == (5, 1)
    assert json.loads(result.out)["runs"][0]["outcome"] == "crashed"


@pytest.mark.sandbox
def test_a_days_experiment_runs_on_a_real_model_guarded_and_without_its_key(provider, tmp_path):
    code = "import os\nassert 'OPENAI_API_KEY' not in os.environ\n"
    writes = [("write", {"path": path, "content": code}) for path in ("features/a.py", str(tmp_path / "out"))]
    provider.script = [{"calls": [*writes, ("finish", {"feature": "F01"})]}]
    words = ["run", "1", "--reference", "--json", *provider.options(), "--max-steps", "2"]
    done = subprocess.run([sys.executable, "-m", "course", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    run = json.loads(done.stdout)["runs"]["baseline"]
    assert [run[name] for name in ("steps", "claimed", "verified", "refusals")] == [2, 1, 0, 2]
    assert "charged" in done.stderr and not (tmp_path / "out").exists()
    assert [tool["function"]["name"] for tool in provider.requests[0]["tools"]] == ["write", "finish"]


def test_the_example_can_be_built_with_no_key_as_its_readme_says(no_browser, bare, pytestconfig):
    example = pytestconfig.rootpath / "examples/tally"
    shutil.copytree(example, bare.path, dirs_exist_ok=True)
    bare.git("add", "--all")
    bare.git("commit", "-qm", "Start tally")
    command = "python3 scripted_agent.py"
    assert f'nightrun run --agent-cmd "{command}"' in (example / "README.md").read_text()
    result = bare.agent(command)
    assert [step["feature"] for step in bare.events("step") if step["verdict"] == "failed"] == ["F03"]
    assert "green point" not in result.text
    assert [bare.statuses()[f"F0{number}"] for number in range(1, 6)] == ["passed"] * 5
    if not shutil.which("chromium"):
        no_browser("Chromium is not on PATH")
    assert result.code == 0


@pytest.mark.exhaustive
def test_the_example_can_be_built_and_its_page_is_checked_in_a_browser(no_browser, bare, pytestconfig):
    root = pytestconfig.rootpath
    shutil.copytree(root / "examples/tally", bare.path, dirs_exist_ok=True)
    bare.git("add", "--all")
    bare.git("commit", "-qm", "Start tally")
    # One feature of each kind is enough here: the gate would repeat the others at every step.
    bare.commit({"feature_list.json": json.loads((bare.path / "feature_list.json").read_text())[-2:]})
    result = bare.agent(f"cp '{root}/tests/real/finished_tally.py' tally.py")
    assert "passes before any work" not in result.text
    for name in ("total", "month", "categories", "as_json"):
        for folder, code in ((bare.path, 1), (bare.work, 0)):
            assert subprocess.run([sys.executable, "checks/cli.py", name], cwd=folder).returncode == code
    assert bare.statuses()["F05"] == "passed"
    if not shutil.which("chromium"):
        no_browser("Chromium is not on PATH")
    assert bare.statuses()["F06"] == "passed"
