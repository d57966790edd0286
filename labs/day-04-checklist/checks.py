"""Day 4's checks, on real repositories. The contract is the docstring of `commit_green_point`."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from repository import Entries, Repository, make_repository

from grader.checking import SEED, check, expect, fail, show
from harness.core import git
from harness.core.types import DONE, Verdict, VerifyResult
from harness.disk.checklist import ChecklistError
from harness.disk.notes import CHECKLIST_FILE, NOTES_FILE
from harness.green import commit_green_point

PASSED = VerifyResult(Verdict.PASSED, "it works")


@pytest.fixture(scope="module")
def original(tmp_path_factory: pytest.TempPathFactory, pytestconfig: pytest.Config) -> Repository:
    return make_repository(tmp_path_factory.mktemp("original"), Random(pytestconfig.stash[SEED]))


@pytest.fixture
def repo(original: Repository, tmp_path: Path, rng: Random) -> Repository:
    """Copy the repository, which is quicker than running git again, and add a file as the agent would."""
    work = shutil.copytree(original.work, tmp_path / "work")
    (work / "new.py").write_text(f"LIMIT = {rng.randint(1, 999)}\n", encoding="utf-8")
    return replace(original, work=work)


def commit(
    repo: Repository, feature_id: str, result: VerifyResult = PASSED, question: str = ""
) -> str | None:
    """Call the answer in a case where it must commit, and fail if it does not."""
    before = repo.head()
    try:
        returned = commit_green_point(repo.work, feature_id, result)
    except ChecklistError as error:
        fail(
            f"a commit for {feature_id}, since no requirement was changed",
            f"ChecklistError was raised: {error}",
            question or "Do you compare with require_same_requirements, and search every entry for the id?",
        )
    expect(
        repo.head() != before,
        f"a new commit after {feature_id} passed",
        "there was none",
        "Does every passed verdict reach git.commit_all?",
    )
    return returned


def expect_checklist(repo: Repository, wanted: Entries, question: str) -> None:
    found = json.loads(repo.committed(CHECKLIST_FILE) or "[]")
    should, does = ([e.get("id") for e in entries if e.get("passes")] for entries in (wanted, found))
    expect(does == should, f"the commit to mark {should} as passing", f"it marks {does}", question)
    expect(
        json.dumps(found, sort_keys=True) == json.dumps(wanted, sort_keys=True),
        f"the same entries in the same order, with True or False for `passes`: {show(wanted)}",
        f"the commit has {show(found)}",
        "Do you set one key of one entry, or build new entries?",
    )


def expect_untouched(repo: Repository, before: dict[str, bytes], when: str, question: str) -> None:
    after = repo.contents()
    changed = sorted(name for name in before | after if before.get(name) != after.get(name))
    expect(not changed, f"nothing to change {when}", f"this changed: {', '.join(changed)}", question)


def expect_refusal(repo: Repository, feature_id: str, when: str, question: str) -> None:
    before = repo.contents()
    try:
        returned = commit_green_point(repo.work, feature_id, PASSED)
    except ChecklistError:
        expect_untouched(repo, before, when, "Do you write to a file before you raise the error?")
    except (StopIteration, LookupError, TypeError) as error:
        fail(f"ChecklistError {when}", f"{type(error).__name__} was raised instead", question)
    else:
        fail(f"ChecklistError {when}", f"the function returned {show(returned)}", question)


def expect_no_green_point(repo: Repository, rng: Random, verdict: Verdict, question: str) -> None:
    feature_id, when = rng.choice(repo.ids(False)), f"after Verdict.{verdict.name}"
    # The second case also deletes a requirement. That must not raise, because the verdict is tested first.
    for entries in (repo.entries, repo.entries[1:]):
        repo.put_checklist(entries)
        before = repo.contents()
        try:
            returned = commit_green_point(repo.work, feature_id, VerifyResult(verdict, "no luck"))
        except ChecklistError:
            fail(f"None {when}", "ChecklistError was raised", "Is the verdict the first thing that you test?")
        expect_untouched(repo, before, when, question)
        expect(returned is None, f"None {when}", f"got {show(returned)}", "What does that branch return?")
    repo.put_checklist(repo.entries)
    commit(repo, feature_id)


@check(2, "a pass makes exactly one commit, and its id is returned")
def test_one_commit(repo: Repository, rng: Random) -> None:
    returned = commit(repo, rng.choice(repo.ids(False)))
    commits = [commit_id for commit_id, _ in git.log(repo.work)]
    expect(
        commits[1:] == [repo.start],
        "one new commit on top of the old one",
        f"the history has {len(commits)} in all",
        "Do you commit more than once? A crash between two commits would leave an incomplete green point.",
    )
    question = "Do you return what git.commit_all returns?"
    expect(returned == commits[0], f"the id {commits[0]}", f"got {show(returned)}", question)


@check(1, "the commit contains the code as the agent left it")
def test_code(repo: Repository, rng: Random) -> None:
    (repo.work / "app.py").write_text(f"SIZE = {rng.randint(1000, 9999)}\n", encoding="utf-8")
    (repo.work / "old.py").unlink()
    before = repo.contents()
    commit(repo, rng.choice(repo.ids(False)))
    for name in ("new.py", "app.py", "old.py"):
        wanted, found = before.get(name, b"").decode(), repo.committed(name)
        expected = f"{name} to be committed as {show(wanted)}" if wanted else f"{name} to stay deleted"
        happened = f"the commit has {show(found)}" if found else "it is not in the commit"
        expect(found == wanted, expected, happened, "Does anything undo or skip the agent's changes?")


@check(3, "the commit sets this feature's flag and no other flag")
def test_one_flag(repo: Repository, rng: Random) -> None:
    feature_id = rng.choice(repo.ids(False)[1:])
    commit(repo, feature_id)
    question = "Which entries do you change, and is the list written before the commit?"
    expect_checklist(repo, repo.with_flags({feature_id: True}), question)


@check(3, "a flag that the agent changed is discarded")
def test_agent_flags(repo: Repository, rng: Random) -> None:
    feature_id, other = rng.sample(repo.ids(False), 2)
    repo.put_checklist(repo.with_flags({feature_id: True, other: True, rng.choice(repo.ids(True)): False}))
    commit(repo, feature_id)
    question = "The agent had changed flags on disk. Which of the two checklists do you start from?"
    expect_checklist(repo, repo.with_flags({feature_id: True}), question)


@check(2, "the commit contains one new note")
def test_note(repo: Repository, rng: Random) -> None:
    feature_id, reason = rng.choice(repo.ids(False)), f"{rng.randint(2, 99)} requests: {{café}}.{'!' * 900}"
    before = (repo.work / NOTES_FILE).read_text(encoding="utf-8")
    commit(repo, feature_id, VerifyResult(Verdict.PASSED, reason))
    wanted, found = f"{before}- {feature_id} {DONE}: {reason}\n", repo.committed(NOTES_FILE)
    expect(
        found == wanted,
        f"the committed notes {show(wanted)}, {len(wanted)} characters",
        f"they are {show(found)}, {len(found)} characters",
        "Do you call append_note once, with the docstring's whole text, before the commit?",
    )


@check(1, "the message names the feature and describes it")
def test_message(repo: Repository, rng: Random) -> None:
    entry = rng.choice([entry for entry in repo.entries[1:-1] if not entry["passes"]])
    entry = {**entry, "description": f'{entry["description"]}: "café", {"and so on, " * 8}to the end.'}
    repo = repo.starting_from([entry if each["id"] == entry["id"] else each for each in repo.entries])
    commit(repo, entry["id"])
    wanted, found = f"{entry['id']}: {entry['description']}", git.log(repo.work)[0][1]
    question = "Do you use the complete description from this feature's entry?"
    expect(found == wanted, f"the message {show(wanted)}", f"it was {show(found)}", question)


@check(2, "a failed verdict changes nothing")
def test_failed(repo: Repository, rng: Random) -> None:
    expect_no_green_point(repo, rng, Verdict.FAILED, "Do you test the verdict before you write anything?")


@check(2, "the verdict NOT_VERIFIED changes nothing")
def test_not_verified(repo: Repository, rng: Random) -> None:
    question = "There are three verdicts. Do you treat NOT_VERIFIED as a pass?"
    expect_no_green_point(repo, rng, Verdict.NOT_VERIFIED, question)


@check(2, "a changed requirement is refused before anything is written")
def test_requirements(repo: Repository, rng: Random) -> None:
    feature_id, entries = rng.choice(repo.ids(False)), repo.entries
    at = rng.choice([at for at, entry in enumerate(entries) if entry["id"] != feature_id])
    before, entry, after = entries[:at], entries[at], entries[at + 1 :]
    for what, edited in (
        ("a description is reworded", [*before, {**entry, "description": "Anything"}, *after]),
        ("an entry is deleted", [*before, *after]),
        ("an entry loses its steps", [*before, {**entry, "steps": []}, *after]),
        ("an entry is added", [*entries, {**entry, "id": "F100"}]),
        ("the entries are reordered", entries[::-1]),
    ):
        repo.put_checklist(edited)
        question = "Do you compare the two checklists, and let the ChecklistError reach the caller?"
        expect_refusal(repo, feature_id, f"when {what}", question)


@check(1, "an entry is found by its id, and an id that is not on the checklist is refused")
def test_unknown_id(repo: Repository, rng: Random) -> None:
    ids = ["F120", *(f"F{number}" for number in rng.sample(range(200, 999), 250)), "F12", "log-in"]
    repo = repo.starting_from([{"id": each, "description": "Work", "passes": False} for each in ids])
    question = 'Ids may come in any order. Do you compare each entry\'s "id" with `feature_id`, using `==`?'
    for count, feature_id in enumerate(ids[-2:], 1):
        commit(repo, feature_id, question=question)
        found = [entry["id"] for entry in json.loads(repo.committed(CHECKLIST_FILE)) if entry["passes"]]
        if len(found) < len(ids):  # another check catches an answer that sets every flag
            wanted = ids[-2:][:count]
            expect(found == wanted, f"only {wanted} to pass", f"these pass: {show(found)}", question)

    repo.put_checklist(repo.with_flags({ids[1]: True}))
    for feature_id in (f"F{rng.randint(1000, 9999)}", "F1"):
        question = "What happens when no entry's id equals this one?"
        expect_refusal(repo, feature_id, f"for the unknown id {feature_id}", question)


@check(1, "a feature that already passes is committed like any other")
def test_passes_again(repo: Repository, rng: Random) -> None:
    commit(repo, feature_id := rng.choice(repo.ids(True)))
    flags = {entry["id"]: entry["passes"] for entry in json.loads(repo.committed(CHECKLIST_FILE))}
    happened, question = f"it is {flags.get(feature_id)}", "Do you set the flag to True, or to its opposite?"
    expect(flags.get(feature_id) is True, f"the flag of {feature_id} to stay True", happened, question)
    happened, question = "there was none", "Do you treat a feature that already passes differently?"
    expect(
        f"{feature_id} " in (repo.work / NOTES_FILE).read_text(encoding="utf-8"),
        "a new note",
        happened,
        question,
    )
