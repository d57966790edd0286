"""`nightrun reject`: one feature's work comes out, and the rest stays."""

import json
import random

import pytest

from nightrun.disk.state import lock_folder
from nightrun.real.undoing import merge_lines

slow = pytest.mark.slow


def reject(repo, *words):
    before = repo.users_side()
    result = repo.command("reject", words[0], repo.path, *words[1:])
    assert repo.users_side() == before
    return result


def flags(repo):
    return {entry["id"]: entry["passes"] for entry in json.loads(repo.show("feature_list.json"))}


@slow
@pytest.mark.sandbox
def test_one_feature_of_three_comes_out_and_is_built_again_with_the_reason(repo):
    repo.features("A", "B", "C")
    repo.agent(f"{repo.BUILD}; echo $NIGHTRUN_FEATURE >> shared")
    tip = repo.git("rev-parse", "nightrun")

    lock = lock_folder(repo.path / ".git/nightrun")
    busy = reject(repo, "B")
    lock.release()
    assert busy.code == 2 and "A night is running" in busy.text
    assert "Did you mean B?" in reject(repo, "b").text and repo.git("rev-parse", "nightrun") == tip

    result = reject(repo, "B", "--reason", f"Too clever. {repo.KEY}")
    assert result.code == 0 and "2 files: B.txt, shared" in result.out
    assert "B.txt" not in repo.files() and repo.show("shared") == "A\nC"
    assert repo.git("rev-parse", "nightrun^") == tip and not (repo.work / "B.txt").exists()
    assert flags(repo) == {"A": True, "B": False, "C": True}
    assert repo.statuses() == {"A": "passed", "B": "pending", "C": "passed"}
    assert "already rejected" in reject(repo, "B").text

    assert repo.agent('grep -q "Too clever" && echo ok, plain > $NIGHTRUN_FEATURE.txt').code == 0
    assert repo.show("B.txt") == "ok, plain" and len(repo.events("step")) == 4
    assert repo.KEY not in repo.everything_written()


@slow
@pytest.mark.exhaustive
def test_later_work_that_changed_its_lines_or_needs_it(repo):
    needs_a = repo.feature("C", check="grep ok C.txt A.txt")
    repo.features("A", "B", needs_a)
    repo.agent(f"{repo.BUILD}; [ $NIGHTRUN_FEATURE = C ] || echo $NIGHTRUN_FEATURE > shared")
    tip = repo.git("rev-parse", "nightrun")
    refusal = reject(repo, "A")
    assert refusal.code == 2 and "B changed the same lines of shared" in refusal.text
    assert "--with-later" in refusal.text and repo.git("rev-parse", "nightrun") == tip

    assert "Reopened: C fails without the work of A" in reject(repo, "A", "--with-later").out
    assert repo.files() == {"README", "feature_list.json", "PROGRESS.md", "C.txt"}
    assert repo.statuses() == {"A": "pending", "B": "pending", "C": "failed"}
    assert not any(flags(repo).values())


@slow
@pytest.mark.parametrize("merge", ["--squash", "--no-ff"])
@pytest.mark.exhaustive
def test_work_that_is_merged_already_comes_out_at_the_next_merge(repo, merge):
    repo.git("commit", "-qam", "Work in progress")
    repo.features("A", repo.feature("B", check=None))
    repo.agent()
    repo.git("merge", "-q", "--no-commit", merge, "nightrun")
    repo.git("commit", "-qm", "The night's work")
    assert repo.agent("exit 1").code == 3 and len(repo.events("step")) == 2  # B is known to be built
    assert "Your own branch still contains" in reject(repo, "B").out
    repo.git("merge", "-q", "nightrun")
    assert (repo.path / "A.txt").exists() and not (repo.path / "B.txt").exists()
    repo.agent("echo again > B.txt")
    assert repo.show("B.txt") == "again"


@slow
@pytest.mark.parametrize(
    ("files", "advice"),
    [({"A.txt": "ok, mine\n"}, "a later manual edit changed"), ({"init.sh": "cat A.txt\n"}, "Fix init.sh")],
    ids=["own-lines", "init"],
)
@pytest.mark.exhaustive_except("own-lines")
def test_a_persons_work_that_rests_on_it_stops_the_rejection(repo, files, advice):
    repo.features("A")
    repo.agent()
    for name, text in files.items():
        (repo.work / name).write_text(text)
    result = reject(repo, "A")
    assert result.code == 2 and advice in result.text and not repo.events("rejection")
    assert "A.txt" in repo.files()
    for name, text in files.items():  # no check has been run on the edits, so they are not on the branch yet
        assert repo.git("show", f"nightrun/unconfirmed:{name}") == text.strip()


@slow
@pytest.mark.exhaustive
def test_dropping_or_rewording_a_feature_points_to_reject(repo):
    repo.agent()
    repo.features(repo.feature("A", description="The other way"))
    text = repo.agent("exit 1").text
    assert "`nightrun reject A`" in text and "`nightrun reject B`" in text
    assert reject(repo, "B").code == 0 and "B.txt" not in repo.files()
    assert repo.statuses() == {"A": "passed"}


def test_before_any_night_there_is_nothing_to_reject(repo):
    assert "nothing to reject" in reject(repo, "A").text
    assert not (repo.path / ".git/nightrun").exists()


def test_one_of_several_blocks_comes_out_wherever_they_were_put():
    for seed in range(200):
        draw, blocks = random.Random(seed), ["start\n"]
        texts = ["start\n"]
        for number in range(5):
            blocks.insert(draw.randint(1, len(blocks)), f"\n\ndef f{number}():\n    return {number}\n")
            texts.append("".join(blocks))
        gone = draw.randrange(5)
        rest = "".join(block for block in blocks if f"f{gone}" not in block)
        assert merge_lines(texts[gone + 1], texts[-1], texts[gone]) == rest, seed
