import ast

import pytest

from grader.answers import starter_cell
from grader.checks import run_checks
from grader.mutants import MutantStatus, apply_mutant, diff, run_mutants
from grader.mutating import first_of, replace, rewrite, seam
from grader.problems import AnswerError
from nightrun.core.types import HarnessError

RESET = "        transcript: list[str] = []\n"
RESET_CHECK = "each window starts with an empty transcript"


def test_replace_leaves_prose_alone():
    source = 'def f():\n    """Gives é + 1."""\n    # é + 1\n    return é + 1\n'
    assert replace("é + 1", "0")(source) == source.replace("return é + 1", "return 0")
    assert replace("Gives", "x")(source) is None


def test_a_seam_wraps_any_spelling():
    change = first_of(replace("* 2", "+ 2"), seam("def double(n): return unmutated(n) + 1"))
    for source, result in (("def double(n): return n * 2", 7), ("double = lambda n: n + n", 11)):
        exec(change(source), names := {})
        assert names["double"](5) == result


@pytest.mark.parametrize(
    ("source", "text", "result"),
    [
        ("if a:\n    x = 'é'  # why\n    y\n", "", "if a:\n    y\n"),
        ("if a:\n    x = 1\n", "", "if a:\n    pass\n"),
        ("if 'é': x = 1; y\n", "", "if 'é': pass; y\n"),
        ("if a:\n\tx = 1\n", "b\nc", "if a:\n\tb\n\tc\n"),
    ],
)
def test_rewrite_keeps_the_code_valid(source, text, result):
    assert rewrite(source, {ast.parse(source).body[0].body[0]: text}) == result


@pytest.mark.parametrize(
    "reset",
    [
        "transcript = []",
        "transcript = list()",
        "transcript: list[str] = []",
        "transcript.clear()",
        "del transcript[:]",
        "transcript[:] = []",
        "transcript, unused = [], 0",
        "if transcript: transcript = []",
        "transcript = []; transcript.clear()",
        "transcript = [entry for entry in ()]",
    ],
)
def test_the_headline_mutant_finds_the_reset_however_it_is_spelled(lab, runner, reference, reset):
    loop = "    for _ in range(windows):\n"
    source = reference.replace(RESET, f"        {reset}\n")
    if not reset.startswith(("transcript =", "transcript:", "transcript,")):
        source = source.replace(loop, f"    transcript = []\n{loop}")
    assert RESET in reference and loop in reference
    mutated = apply_mutant(lab, "no-transcript-reset", source)
    if "for entry" in reset:
        assert "unmutated" in mutated
    else:
        assert f"-        {reset}" in diff(source, mutated) and "unmutated" not in mutated
    report = run_checks(lab, mutated, runner=runner)
    assert [(check.name, check.crashed) for check in report.checks if check.message] == [(RESET_CHECK, False)]


def test_each_fate_of_a_mutant(toy_lab, runner, reference):
    lab = toy_lab(
        checks="""
            from grader.checking import check, expect
            from harness import windows

            @check(1, "DONE is kept")
            def test_it(): expect(windows.DONE == "DONE", "DONE", "it changed", "Why?")
        """,
        mutants="""
            from grader.mutating import Mutant, replace

            MUTANTS = [
                Mutant("seen", "", "DONE is kept", lambda source: source + "DONE = 1"),
                Mutant("unseen", "", "DONE is kept", lambda source: source + "OPEN = 1"),
                Mutant("absent", "", "DONE is kept", replace("no such text", "")),
                Mutant("garbled", "", "DONE is kept", replace("def ", "fed ")),
            ]
        """,
    )
    ended = []
    report = run_mutants(lab, reference, on_progress=ended.append, runner=runner)
    assert [(each["name"], each["status"], each["caught_by"]) for each in report.to_json()["mutants"]] == [
        ("seen", "caught", ["DONE is kept"]),
        ("unseen", "survived", []),
        ("absent", "not_applicable", []),
        ("garbled", "not_applicable", []),
    ]
    assert not report.passed and len(ended) == 4 and "+DONE = 1" in report.mutants[0].diff


def test_mutants_wait_for_a_passing_answer(lab, runner, reference):
    report = run_mutants(lab, reference.replace("{observation}", ""), runner=runner)
    assert "course check 1" in report.problem and not report.passed
    assert {mutant.status for mutant in report.mutants} == {MutantStatus.NOT_APPLICABLE}
    with pytest.raises(AnswerError, match="hollow"):
        apply_mutant(lab, "wrong-marker", starter_cell(lab))


def test_an_unknown_mutant_lists_the_known_ones(lab, reference):
    with pytest.raises(HarnessError, match="no-transcript-reset"):
        apply_mutant(lab, "typo", reference)
