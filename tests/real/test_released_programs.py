"""Programs written against 9bb60f7, which put a real night together themselves. They pass there unchanged."""

import shutil
from dataclasses import replace

import pytest

from nightrun import claims
from nightrun.core import git
from nightrun.core.types import Outcome, RunState
from nightrun.green import commit_green_point
from nightrun.launch import launch
from nightrun.night import HARNESS
from nightrun.real import worktree
from nightrun.real.agent import Agent
from nightrun.real.briefing import Briefing
from nightrun.real.config import Config
from nightrun.real.confine import confinement
from nightrun.real.ending import Ending
from nightrun.real.feature_list import features_of, read_entries
from nightrun.real.harness import repository_run, run_shell
from nightrun.real.home import home_of, make_home
from nightrun.real.intake import Intake, try_each
from nightrun.real.product import Repository
from nightrun.real.protection import Protection
from nightrun.real.runner import Runner
from nightrun.real.tree import Tree
from nightrun.real.verdicts import Verdicts
from nightrun.run import WORK, Run

pytestmark = pytest.mark.slow


def commits_its_own_work(context):
    name = context.rpartition("Work on ")[2].split()[0]
    commit = "git add -A; git -c user.name=x -c user.email=x@example.invalid commit -qm mine"
    return f"@run echo ok > {name}.txt; {commit}\n@finish"


@pytest.mark.parametrize("worker", ["agent", "confined agent", "model"])
def test_a_night_assembled_by_hand(repo, worker):
    if worker == "confined agent" and not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap")
    config, home, entries = Config(agent_cmd=repo.BUILD), make_home(repo.path), read_entries(repo.path)
    prefix = confinement(repo.path, home, config) if worker == "confined agent" else []
    runner = Runner(home / WORK, prefix=prefix)
    product = Repository(runner, 30)
    run = Run(home, product, commits_its_own_work, RunState("Build it.", features_of(entries)), HARNESS)
    if worker != "model":
        run.model = Agent(run, product, config)
    intake, told = Intake(repo.path, product, print, entries), Briefing(product, entries)
    verdicts = Verdicts(product, Protection(repo.path, None))
    run.slots = replace(
        HARNESS,
        tools=HARNESS.tools | {"run": lambda run, action: run_shell(runner, run, action)},
        guard=lambda *_: "",
        load=intake.load,
        init=told.start_up,
        checklist=told.assign,
        inspect=verdicts.inspect,
        gate=verdicts.gate,
        commit=verdicts.commit,
        stall=verdicts.stall,
        supervise=Ending(intake).supervise,
    )
    assert launch(run).outcome is Outcome.DONE
    assert repo.git("log", "--format=%an", "trunk..nightrun").split() == ["nightrun"] * 2
    assert (home_of(repo.path) / WORK / "B.txt").read_text() == repo.show("B.txt") + "\n" == "ok\n"


def commit_as_on_day_4(run, feature_id, result):
    run.state = replace(run.state, green_point=commit_green_point(run.work, feature_id, result))


@pytest.mark.parametrize("slots", [{"gate": claims.check_claim}, {"commit": commit_as_on_day_4}])
def test_one_slot_of_a_real_night_is_replaced(repo, slots):
    run = repository_run(repo.path, Config(agent_cmd=repo.BUILD), print)
    run.slots = replace(run.slots, **slots)
    assert launch(run).outcome is Outcome.DONE
    assert {"A.txt", "B.txt"} <= repo.files() and repo.statuses() == {"A": "passed", "B": "passed"}


def test_a_real_night_takes_another_judge(repo):
    repo.features({"id": "A", "description": "Something", "passes": False})
    run = repository_run(repo.path, Config(agent_cmd=repo.BUILD, max_failures=1), print)
    verdicts = Verdicts(run.product, Protection(repo.path, None), lambda run, feature: "Too plain.")
    run.slots = replace(run.slots, inspect=verdicts.inspect, gate=verdicts.gate, stall=verdicts.stall)
    launch(run)
    assert "Too plain." in repo.events("step")[0]["reason"] and "A.txt" not in repo.files()


def test_the_worktree_and_its_checks_are_used_without_a_night(repo, tmp_path):
    repo.commit({".gitignore": "*.log\n"})
    work, features = tmp_path.resolve() / "mine", features_of(read_entries(repo.path))
    runner = Runner(work)
    product = Repository(runner, 30)
    product.open(tree := Tree(work, worktree.prepare(repo.path, work, "", print), runner.keys))
    start = git.head(work)
    for name, text in {"A.txt": "ok", "leak": repo.KEY, "a.log": ""}.items():
        (work / name).write_text(text)
    git.commit_all(work, "Too early")

    assert tree.settle(start) == ["leak"] and git.head(work) == start
    tree.restore(["leak"], start)
    assert (tree.changes.paths, tree.changes.ignored) == (("A.txt",), ("a.log",))
    assert list(try_each(product, features)) == ["B"]
    assert (product.work, product.disturbed) == (work, ())
