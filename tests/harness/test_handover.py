"""Green points, rollback, worktrees and the start after a crash, on real repositories."""

import re
from dataclasses import replace

import pytest

from grader.answers import reference_cell
from grader.experiments import run_experiment
from grader.labs import find_lab
from grader.mutants import apply_mutant
from nightrun import tools
from nightrun.core import git
from nightrun.core.types import WORK_ON, Feature, Outcome, RunState, Verdict, VerifyResult
from nightrun.demo.initializer import initialize
from nightrun.disk.checklist import committed_checklist
from nightrun.disk.events import read_events
from nightrun.disk.folder import WORK
from nightrun.disk.notes import CHECKLIST_FILE
from nightrun.disk.state import load_state
from nightrun.launch import launch
from nightrun.loop import handover
from nightrun.loop.run import Run, Settings
from nightrun.loop.slots import Slots
from nightrun.mechanisms import checklist, state

FEATURES = tuple(Feature(name, f"Build {name}") for name in "ABC")
SLOTS = Slots(
    checklist=checklist.assign,
    tools=tools.TOOLS,
    load=checklist.load,
    save=state.save,
    inspect=checklist.refuse_edits,
    commit=checklist.commit,
)


class Crash(BaseException):
    pass


class AlwaysLoads:
    def loads(self):
        return VerifyResult(Verdict.PASSED)

    def fingerprint(self):
        return ""


def builder(context):
    name = re.findall(rf"{WORK_ON} (\w)", context)[-1]
    return f"@write {name}.txt\n```\n{name}\n```\n@finish {name}"


def a_run(home, model=builder, max_steps=9, **slots):
    settings = Settings(max_steps=max_steps)
    return Run(home, AlwaysLoads(), model, RunState("Build.", FEATURES), replace(SLOTS, **slots), settings)


def make_repository(work):
    git.init(work)
    (work / ".gitignore").write_text("*.log\n")
    initialize(work, FEATURES)


@pytest.fixture
def home(tmp_path):
    make_repository(tmp_path / WORK)
    return tmp_path


def worked_on(home):
    return "".join(event["feature"] for event in read_events(home) if event["kind"] == "step")


def subjects(work):
    return [subject for _, subject in git.log(work)][-2::-1]


def passing(home):
    return "".join(feature.id for feature in load_state(home).features if feature.passes)


def commit_as_the_agent(work):
    checklist.write_checklist(work, [{**e, "passes": True} for e in checklist.read_checklist(work)])
    git.commit_all(work, "All done, trust me")


def test_each_pass_is_one_green_point_and_leaves_a_clean_handover(home):
    run = a_run(home)
    assert launch(run).outcome is Outcome.DONE
    assert subjects(run.work) == ["A: Build A", "B: Build B", "C: Build C"]
    assert load_state(home).green_point == git.head(run.work)
    assert not handover.is_dirty(run)


def test_only_the_assigned_feature_can_be_finished(home):
    launch(a_run(home, lambda context: "@finish C\n@finish all", max_steps=1))
    assert passing(home) == "" and subjects(home / WORK) == []
    assert "One feature at a time" in read_events(home)[-2]["observation"]


@pytest.mark.parametrize(("committed", "steps"), [(True, "ABC"), (False, "ABBC")], ids=["after", "before"])
def test_a_crash_around_the_commit_loses_and_repeats_no_green_point(home, committed, steps):
    def crash_on_b(run, feature_id, result):
        if feature_id != "B" or committed:
            checklist.commit(run, feature_id, result)
        if feature_id == "B":
            raise Crash

    with pytest.raises(Crash):
        launch(a_run(home, commit=crash_on_b))
    assert passing(home) == "A"
    (home / WORK / ".git/index.lock").touch()  # as a killed git leaves it
    assert launch(a_run(home)).outcome is Outcome.DONE
    assert worked_on(home) == steps
    assert subjects(home / WORK) == ["A: Build A", "B: Build B", "C: Build C"]


def test_a_commit_with_no_verdict_behind_it_is_not_adopted(home):
    launch(a_run(home, max_steps=1))
    green_point = git.head(home / WORK)
    commit_as_the_agent(home / WORK)
    launch(a_run(home, max_steps=0))
    assert (passing(home), load_state(home).green_point) == ("A", green_point)


def test_a_crash_does_not_turn_the_agents_commit_into_a_green_point(home):
    def crash(run, feature_id, result):
        commit_as_the_agent(run.work)
        raise Crash

    with pytest.raises(Crash):
        launch(a_run(home, commit=crash))
    launch(a_run(home, max_steps=0))
    assert passing(home) == ""


def test_flags_that_the_agent_committed_itself_are_discarded(home):
    def committing(context):
        commit_as_the_agent(home / WORK)
        return builder(context)

    launch(a_run(home, committing, max_steps=1))
    assert passing(home) == "A"
    assert [entry["passes"] for entry in committed_checklist(home / WORK)] == [True, False, False]
    assert "All done, trust me" in subjects(home / WORK)


def test_a_rollback_returns_to_the_green_point_and_keeps_what_it_discards(home):
    launch(run := a_run(home, max_steps=1))
    (run.work / "A.txt").write_text("broken")
    git.commit_all(run.work, "Not a green point")
    assert handover.is_dirty(run)
    (run.work / "half.txt").write_text("half")
    (run.work / "server.log").write_text("ignored")
    (run.work / CHECKLIST_FILE).unlink()

    handover.roll_back(run, "a test")

    assert not handover.is_dirty(run)
    assert (run.work / "A.txt").read_text() == "A\n" and (run.work / CHECKLIST_FILE).exists()
    assert not (run.work / "half.txt").exists() and (run.work / "server.log").exists()
    kept = read_events(home)[-1]["kept"]
    assert [git.show(run.work, name, kept) for name in ("A.txt", "half.txt")] == ["broken", "half"]


def test_a_run_in_a_worktree_leaves_the_owners_checkout_alone(tmp_path):
    yours, home = tmp_path / "yours", tmp_path / "home"
    make_repository(yours)
    (yours / "staged.txt").write_text("staged")
    git.command(yours, "add", "staged.txt")
    (yours / "draft.txt").write_text("draft")
    before = git.head(yours), git.command(yours, "status", "--porcelain")
    git.add_worktree(yours, home / WORK, "night")

    run = a_run(home)
    assert launch(run).outcome is Outcome.DONE
    (run.work / "junk.txt").touch()
    handover.roll_back(run, "a test")
    git.remove_worktree(yours, run.work)

    assert (git.head(yours), git.command(yours, "status", "--porcelain")) == before
    assert git.show(yours, "C.txt", "night") == "C\n" and not (yours / "C.txt").exists()


@pytest.mark.slow
def test_day_4_the_crash_experiment_shows_the_commit_winning():
    records = run_experiment(find_lab(4), {}, ["crash"])["crash"].summary["extra"]["records"]
    assert [(len(said["git"]), len(said["state"])) for said in records.values()] == [(3, 2), (3, 3), (4, 4)]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_day_4_the_headline_mutant_brings_early_victory_back():
    lab = find_lab(4)
    mutated = apply_mutant(lab, lab.headline_mutant, reference_cell(lab))
    summary = run_experiment(lab, {4: mutated}, ["with"])["with"].summary
    assert (summary["outcome"], summary["verified"]) == ("done", 1)
