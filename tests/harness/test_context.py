"""A window's opening: its sources, its budget, and Day 2's experiment."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.answers import reference_cell
from grader.experiments import run_experiment
from grader.labs import find_lab
from grader.mutants import apply_mutant
from nightrun.context import CUT_NOTICE, rebuild_context
from nightrun.core.types import Feature, RunState
from nightrun.disk.notes import (
    AGENTS_FILE,
    NOTES_FILE,
    append_note,
    environment_map,
    read_notes,
    read_optional,
)
from nightrun.disk.state import save_state

FIRST, NEXT = ["F01", "F02", "F03"], ["F04", "F05", "F06"]
prose = st.text("ab é\n\r\t😀\u2028", max_size=40)


@settings(derandomize=True, database=None, deadline=None, max_examples=25)
@given(prose, prose, st.lists(st.tuples(prose, st.booleans()), max_size=3), st.lists(prose, max_size=2))
def test_a_rebuilt_context_never_exceeds_its_budget(tmp_path_factory, task, rules, features, notes):
    home, task = tmp_path_factory.mktemp("home"), f"Build {task}".strip()
    (work := home / "work").mkdir()
    (work / AGENTS_FILE).write_text(rules, encoding="utf-8")
    for note in notes:
        append_note(work, note)
    save_state(home, RunState(task, tuple(Feature(f"F{n}", *each) for n, each in enumerate(features))))
    whole = rebuild_context(home, 10**6)
    for budget in range(-1, len(whole) + 2):
        if budget < min(len(whole), len(f"{task}\n{CUT_NOTICE}")):
            with pytest.raises(ValueError, match="The task does not fit"):
                rebuild_context(home, budget)
            continue
        text = rebuild_context(home, budget)
        assert len(text) <= budget
        assert text.startswith(task)
        if budget >= len(whole):
            assert text == whole
        else:
            assert text.endswith(f"\n{CUT_NOTICE}")
            assert whole.startswith(text.removesuffix(CUT_NOTICE))


def test_a_note_is_one_line_and_keeps_what_a_person_wrote(tmp_path):
    (tmp_path / NOTES_FILE).write_text("# Mine\n\n- no newline after this")
    append_note(tmp_path, "two\nlines")
    assert read_notes(tmp_path) == ["- no newline after this", "- two lines"]
    assert (tmp_path / NOTES_FILE).read_text().startswith("# Mine\n")


def test_rules_from_another_editor_are_still_read(tmp_path):
    (tmp_path / AGENTS_FILE).write_bytes(b"\xef\xbb\xbfRULE: one\r\nRULE: caf\xe9\r\n")
    assert read_optional(tmp_path / AGENTS_FILE) == "RULE: one\nRULE: caf\ufffd\n"


def test_the_map_is_one_short_line_without_hidden_files(tmp_path):
    for name in (".git", "docs"):
        (tmp_path / name).mkdir()
    assert environment_map(tmp_path) == "Files here: docs/"
    for number in range(40):
        (tmp_path / f"file{number:02}").touch()
    assert environment_map(tmp_path).endswith("file28 and 11 more")


@pytest.mark.slow
def test_only_state_that_is_read_back_saves_the_three_steps():
    runs = run_experiment(find_lab(2), {})
    keys = ("windows", "steps", "wasted_steps", "verified")
    repeats, carries_on = [[FIRST, FIRST], 6, 3, 3], [[FIRST, NEXT], 6, 0, 6]
    assert {name: [run.summary[key] for key in keys] for name, run in runs.items()} == {
        "without": repeats,
        "saved-not-read": repeats,
        "with": carries_on,
        "new-process": carries_on,
    }
    second = [event["opening"] for event in runs["new-process"].events if event["kind"] == "window"][1]
    for evidence in (
        "RULE: Never log",
        "\nF03 DONE\n",
        "- F03 DONE: List the notes.",
        "Files here: AGENTS.md",
    ):
        assert evidence in second


@pytest.mark.slow
def test_the_headline_mutant_brings_the_repeats_back_unless_the_process_is_new():
    lab = find_lab(2)
    mutated = apply_mutant(lab, lab.headline_mutant, reference_cell(lab))
    runs = run_experiment(lab, {2: mutated}, ["with", "new-process"])
    assert [run.summary["windows"] for run in runs.values()] == [[FIRST, FIRST], [FIRST, NEXT]]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_huge_agents_file_crowds_out_the_work_and_a_pointer_does_not():
    runs = run_experiment(find_lab(2), {}, ["huge-agents-file", "pointer"])
    assert [run.summary["windows"] for run in runs.values()] == [[FIRST, []], [FIRST, NEXT]]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_wrong_flag_is_believed_by_every_later_window():
    run = run_experiment(find_lab(2), {}, ["wrong-state"], {"windows": 3, "steps": 2})["wrong-state"]
    assert run.summary["windows"] == [["F01", "F02"], ["F03", "F05"], ["F06", "F07"]]
    assert (run.summary["extra"]["passing_in_the_state"], run.summary["verified"]) == (7, 6)
