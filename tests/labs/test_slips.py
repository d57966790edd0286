"""One mistake loses the marks of one check, whose question is about that mistake."""

import pytest

from grader.answers import reference_cell
from grader.checks import Status, run_checks
from grader.labs import find_lab
from grader.running.runner import Runner

pytestmark = pytest.mark.slow

PATIENCE = 300  # seconds; a busy machine must not change the result
ENTRY = '{marker}\\n{observation}")'
NOTICE = '"\\n".join([*kept.values(), "[more on disk]"])'
SLIPS = {
    "keeps-five": (
        1,
        {ENTRY: f"{ENTRY}; transcript = transcript[-5:]"},
        "transcript-grows",
        "remove or shorten",
    ),
    "keeps-200": (1, {ENTRY: f"{ENTRY}; del transcript[:-200]"}, "transcript-grows", "remove or shorten"),
    "clips-observation": (1, {"{observation}": "{observation[:4000]}"}, "entry", "without changing"),
    "counts-bytes": (2, {"if len(text) <=": "if len(text.encode()) <="}, "cut", "not bytes"),
    "fifty-notes": (2, {"(read_notes(work))": "(read_notes(work)[-50:])"}, "notes", "skip some"),
    "negative-slice": (
        3,
        {"*place.notes()[-RECENT:]": "*(notes := place.notes())[len(notes) - RECENT :]"},
        "notes",
        "fewer than RECENT",
    ),
    "id-as-index": (
        4,
        {'entry["id"] == feature_id': "entries.index(entry) + 1 == int(feature_id[1:])"},
        "unknown-id",
        "any order",
    ),
    "other-words": (5, {"{name} failed: {error}": "{name} broke: {error}"}, "failure", "exact words"),
    "splitlines": (6, {'[:-KEEP]).split("\\n")': "[:-KEEP]).splitlines()"}, "order", "`splitlines`"),
    "announces-its-cut": (
        6,
        {'"\\n".join(kept.values())': NOTICE},
        "no-more-than-needed",
        "cannot open the archive",
    ),
    "adds-jitter": (
        7,
        {"backoff.longest), error": 'backoff.longest) * __import__("random").uniform(0.5, 1), error'},
        "doubling",
        "a night is one client",
    ),
    "starts-doubled": (7, {"2 ** (in_a_row - 1)": "2**in_a_row"}, "doubling", "Is n 1"),
}


@pytest.fixture(scope="module")
def runner():
    with Runner() as runner:
        yield runner


@pytest.mark.parametrize("name", SLIPS)
@pytest.mark.exhaustive_except("keeps-five", "splitlines")
def test_a_slip_fails_one_check_with_a_question_about_it(runner, name):
    day, edits, check, pointer = SLIPS[name]
    source = reference_cell(lab := find_lab(day))
    for right, wrong in edits.items():
        assert right in source
        source = source.replace(right, wrong)
    report = run_checks(lab, source, 0, PATIENCE, runner)
    failed = {each.id: each.message for each in report.checks if each.status is not Status.PASSED}
    assert list(failed) == [check]
    assert pointer in failed[check]
