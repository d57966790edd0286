import io
import json
import re
import shlex
import subprocess
import sys
import time

import pytest

from course.app import COMMANDS
from course.commands import terminal
from grader.answers import MARKER, reference_cell, starter_cell
from grader.labs import find_lab
from grader.mutating import Mutant, replace
from grader.scoreboard import design_source

FIRST_THREE = ["F01", "F02", "F03"]


def save_notebook(path, source):
    cell = {"cell_type": "code", "source": source, "metadata": {"nbgrader": {"grade_id": "answer"}}}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"cells": [cell]}))


def test_help_lists_every_command_and_imports_none():
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import course.__main__"
    out = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True).stdout
    assert all(f"  {name} " in out for name in COMMANDS)
    assert not {"grader", "nightrun", "course.commands", "nbformat"} & set(out.splitlines()[-1].split())


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(course, name):
    result = course(name, "--help")
    assert result.code == 0
    assert f"course {name}" in result.out


def test_the_second_window_starts_over(course):
    result = course("run", 1, "--reference")
    assert result.code == 0
    assert "window 1: F01 F02 F03\n  window 2: F01 F02 F03\n" in result.out
    assert "6 steps, 3 wasted, 3 claimed, 3 of 40 verified" in result.out
    assert "openings are identical" in result.out
    assert "\x1b" not in result.out


def test_the_headline_mutant_shows_its_diff_and_before_and_after(course):
    diff, before, after = course("run", 1, "--reference", "--mutant", "no-transcript-reset").out.split(
        "baseline"
    )
    assert "-        transcript" in diff
    assert "3 of 40" in before
    assert "window 2: F04 F05 F06" in after and "6 of 40" in after

    document = course("run", 1, "--reference", "--mutant", "no-transcript-reset", "--json").json
    assert document["day"] == 1
    assert document["runs"]["baseline"]["windows"] == [FIRST_THREE, ["F04", "F05", "F06"]]


def test_a_day_from_hollow_to_passed(course, workspace, lab, answer):
    hollow = course("check", 1, "--json")
    assert (hollow.code, hollow.json["score"]) == (1, 0)
    assert "Write it in labs/day-01-two-windows/harness/windows.py" in course("check", 1).out
    assert "--reference" in course("run", 1).err
    assert course("mutate", 1).code == 2
    assert "not started" in course("status").out.splitlines()[0]

    workspace.save_answer(lab, answer.replace("else OPEN", "else DONE"))
    wrong = course("check", 1)
    assert wrong.code == 1
    assert "✗" in wrong.out and "course hint 1" in wrong.out
    assert "at the last check" in course("status").out.splitlines()[0]

    workspace.save_answer(lab, answer)
    right = course("check", 1, "--json")
    assert right.code == 0
    assert right.json["score"] == right.json["max_score"] > 0
    assert {check["status"] for check in right.json["checks"]} == {"passed"}
    assert "`course start` opens Day 2" in course("status").out
    assert course("solution", 1).out == reference_cell(lab)

    assert "course history 1" in course("reset", 1).out
    assert workspace.answer(lab) == starter_cell(lab)


@pytest.mark.slow
def test_run_names_the_stand_ins_and_uses_passed_answers(course, workspace, lab, passed):
    workspace.save_answer(find_lab(2), reference_cell(find_lab(2)))
    standing_in = course("run", 2).out
    assert "The reference answer is used for Day 1," in standing_in
    assert "identical" not in standing_in.split("\nwith\n")[1].split("\n\n")[0]

    workspace.record_check(lab, "def run_windows(ops, windows, steps):\n    raise KeyError('mine')\n", passed)
    own = course("run", 2)
    assert "is used for" not in own.out
    assert own.code == 2 and "Line 2 of your Day 1 answer" in own.err


def test_check_says_which_answer_it_used_when_the_notebook_differs(course, workspace, lab):
    save_notebook(workspace.notebook(lab), workspace.answer(lab))
    assert "Using the answer" not in course("check", 1).err
    save_notebook(workspace.notebook(lab), f"{MARKER}\ndef run_windows(*_): print(1)")
    assert "Using the answer in labs/day-01-two-windows/harness/windows.py" in course("check", 1).err


@pytest.mark.exhaustive
def test_checking_a_file_leaves_the_progress_alone(course, workspace, lab, answer, tmp_path):
    save_notebook(tmp_path / "other.ipynb", answer)
    assert course("check", 1, "--answer", tmp_path / "other.ipynb").code == 0
    assert workspace.progress(lab).passed is None


@pytest.mark.parametrize(
    ("content", "words"), [("x = 1\ndef run_windows(:", "Line 2"), (None, "Cannot read")]
)
def test_an_answer_that_cannot_be_checked_exits_2(course, tmp_path, content, words):
    if content:
        (tmp_path / "answer.py").write_text(content)
    result = course("check", 1, "--answer", "answer.py", "--json")
    assert result.code == 2
    assert all(check["status"] == "not_run" and words in check["message"] for check in result.json["checks"])
    assert words in course("check", 1, "--answer", "answer.py").out


@pytest.mark.exhaustive
def test_a_challenge_goes_wherever_a_day_does(course, workspace, monkeypatch):
    lab = find_lab("stall-detector")
    assert workspace.notebook(lab) == workspace.root / "notebooks/challenges/stall-detector.ipynb"
    hollow = course("check", lab.name, "--json")
    assert (hollow.code, hollow.json["day"], hollow.json["score"]) == (1, lab.name, 0)
    assert hollow.json.keys() == course("check", 1, "--json").json.keys()
    assert lab.hints[0] in course("hint", lab.name).out
    workspace.save_answer(lab, course("solution", lab.name, "--yes").out)
    monkeypatch.setenv("NIGHTRUN_SEED", "5")
    assert course("check", lab.name).code == 0
    assert re.search(rf"{lab.name} +after Day {lab.day} +passed", course("status").out)
    assert workspace.changed_files(find_lab(7)) == [], "a challenge's answer is carried into no day"
    assert "no experiment" in course("run", lab.name).err
    assert course("reset", lab.name).code == 0 and workspace.progress(lab).passed is None
    assert lab.name in course("check", "stal").err


def test_a_lost_scenario_is_replayed_by_the_command_that_the_failure_names(course, workspace):
    lab = find_lab("guard")
    assert "still hollow" in course("play", lab.name).err
    workspace.save_answer(lab, f"{design_source(lab, lab.headline_mutant)}\nprint('[b]mine[/b]')")
    shown = course("check", lab.name).out
    assert "lab." not in shown
    arguments = shlex.split(re.search(r"`course (play [^`]+)`", shown)[1])

    lost, document = course(*arguments), course(*arguments, "--json").json
    assert (lost.code, document["name"], document["won"]) == (1, arguments[-1], False)
    assert f"✗ Your answer lost `{arguments[-1]}`." in lost.out and "[b]mine[/b]" in lost.out
    assert document["trace"] and all(line in lost.out for line in document["trace"])
    assert f"`{lab.headline_mutant}` lost" in course(*arguments, "--design", lab.headline_mutant).out
    assert course(*arguments, "--reference").code == 0
    assert arguments[-1] in course("play", lab.name, "no-such-scenario").err


@pytest.mark.exhaustive
def test_one_check_runs_alone_with_all_that_it_printed_and_no_progress(course, workspace, lab, answer):
    noisy = "    print('first', 'x' * 5000, 'last')\n    for _ in range(windows - 1):"
    workspace.save_answer(lab, answer.replace("    for _ in range(windows):", noisy))
    alone = course("check", 1, "--only", 1, "--json")
    first, *others = alone.json["checks"]
    assert (alone.code, first["status"], {check["status"] for check in others}) == (1, "failed", {"not_run"})
    assert "x" * 5000 in first["output"] and workspace.progress(lab).score is None

    shown = course("check", 1).out
    assert re.search(r"first x+\s+\[[\d,]+ characters cut here\]\s+x+ last", shown)
    assert "`course check 1 --only 1`" in shown and "lab." not in shown
    assert course("check", 1, "--reference", "--only", 2).code == 0
    assert "Choose one from 1 to" in course("check", 1, "--only", 0).err


def test_mutate_tells_caught_from_survived(course, monkeypatch):
    mutants = [
        Mutant("harmful", "Harms.", "", replace("else OPEN", "else DONE")),
        Mutant("harmless", "Does not.", "", replace("range(steps)", "range(0, steps)")),
        Mutant("elsewhere", "Finds nothing.", "", replace("absent", "")),
    ]
    for module in ("grader.mutants", "course.commands.mutate"):
        monkeypatch.setattr(f"{module}.list_mutants", lambda _: mutants)
    result = course("mutate", 1, "--reference")
    assert result.code == 1
    assert "1 caught, 1 survived, 1 not applicable" in result.out
    del mutants[1:]
    result = course("mutate", 1, "--reference", "--json")
    assert result.code == 0
    assert result.json["mutants"][0]["caught_by"]


@pytest.mark.parametrize(("reply", "shown"), [("y\n", True), ("n\n", False), ("", False)])
def test_solution_asks_first(course, lab, monkeypatch, reply, shown):
    monkeypatch.setattr(sys, "stdin", io.StringIO(reply))
    result = course("solution", 1)
    assert (result.code, result.out) == ((0, reference_cell(lab)) if shown else (1, ""))
    assert course("solution", 1, "--yes").out == reference_cell(lab)


def test_hints_run_out_at_the_solution(course, workspace, lab):
    shown = [course("hint", 1).out for _ in range(4)]
    assert lab.hints[0] in shown[0] and lab.hints[1] not in shown[0]
    assert lab.hints[2] in shown[2] and "course solution 1" in shown[2]
    assert shown[3] == shown[2]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("check 1", "course init DIR"),
        ("check 99 --reference", "no Day 99"),
        ("check 1 --reference --answer a.py", "one of them"),
        ("run 1 --reference --mutant nonsense", "no-transcript-reset"),
        ("play 1 --reference", "Choose a challenge"),
        ("play guard --reference --design x", "one of them"),
        ("play guard --design nonsense", "Choose from"),
        ("init /dev/null/below", "/dev/null/below"),
        ("generate --freeze --day 1", "not both"),
    ],
)
def test_bad_input_exits_2_with_advice(course, arguments, words):
    result = course(*arguments.split())
    assert (result.code, result.out) == (2, "")
    assert words in result.err


def test_json_is_one_document_even_for_an_error(course):
    assert "workspace" in course("run", 1, "--json").json["problem"]


def test_target_passes_all_and_notices_a_missing_patch(course, monkeypatch):
    result = course("target")
    assert result.code == 0 and "40 of 40" in result.out

    from nightrun.core.target import solution

    monkeypatch.setattr("course.commands.target.solution", lambda id: "" if id == "F39" else solution(id))
    result = course("target")
    assert result.code == 1 and "✗ F39" in result.out


def test_doctor_names_what_is_lacking(course, monkeypatch, tmp_path):
    assert course("doctor").code == 0
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("NIGHTRUN_BROWSER", raising=False)
    result = course("doctor")
    assert result.code == 1
    assert "✗ git" in result.out and "- Chromium (optional)" in result.out
    assert "- Sandbox (optional)" in result.out


@pytest.mark.parametrize("slug", ["day-01-two-windows", "challenges/guard"])
@pytest.mark.parametrize(
    ("content", "words"), [('{"version": 1, "answ', "is damaged"), ('{"version": 99}', "newer version")]
)
def test_doctor_names_a_history_file_that_cannot_be_read(
    course, workspace, lab, answer, slug, content, words
):
    workspace.save_answer(lab, answer)
    assert "✓ Workspace" in course("doctor").out
    history = workspace.root / ".course/history" / f"{slug}.json"
    history.parent.mkdir(exist_ok=True)
    history.write_text(content)
    result = course("doctor")
    assert result.code == 1 and f"✗ Workspace: {history}" in result.out and words in result.out
    assert history.read_text() == content


def test_doctor_tries_the_sandbox_and_reads_the_version_of_git(course, monkeypatch, tmp_path):
    programs = {"git": "echo git version 2.25.1", "bwrap": "echo 'bwrap: no new namespace' >&2; exit 1"}
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    text = " ".join(course("doctor").out.split())
    assert "is too old. Install git 2.28 or later." in text
    assert "bwrap: no new namespace" in text or sys.platform != "linux"


def test_doctor_finds_the_browser_that_the_gate_would_use(course, monkeypatch):
    monkeypatch.setenv("NIGHTRUN_BROWSER", sys.executable)
    assert f"✓ Chromium: {sys.executable}" in course("doctor").out
    monkeypatch.setenv("NIGHTRUN_BROWSER", "/no/such/browser")
    assert "- Chromium (optional): there is no browser at /no/such/browser" in course("doctor").out


def test_slow_work_shows_progress_on_standard_error(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0.01)
    seen = ""
    with terminal.working("Running") as advance:
        advance("baseline")
        for _ in range(3000):
            out, err = capsys.readouterr()
            assert out == ""
            if "baseline" in (seen := seen + err):
                break
            time.sleep(0.01)
    assert "Running: 1 finished (latest: baseline)" in seen
