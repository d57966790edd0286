"""`course mystery`, used as someone without a browser would."""

import subprocess
import sys

import pytest

from course.mystery.drawing import draw, solve
from nightrun.disk.events import read_events

pytestmark = pytest.mark.slow


@pytest.fixture
def mystery(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "course", "mystery", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, " ".join((done.stdout + done.stderr).split())

    return run


def letter(options, fault):
    return "abcdef"[options.index(fault)]


def test_it_writes_the_log_and_the_questions_and_keeps_the_answer(mystery, tmp_path):
    drawn, folder = draw(5), tmp_path / "mysteries/day-5-seed-0"
    code, said = mystery(5)
    assert code == 0
    assert sorted(path.name for path in folder.iterdir()) == ["events.jsonl", "morning.txt", "mystery.html"]
    assert read_events(folder) == solve(drawn).night.events
    assert " ".join((folder / "morning.txt").read_text().split()) in said
    assert all(fault.cause in said and fault.repair in said for fault in drawn.causes)
    assert drawn.fault.explanation not in said


@pytest.mark.exhaustive
def test_a_wrong_repair_runs_and_the_explanation_waits_for_a_whole_answer(mystery, tmp_path):
    drawn = draw(5)
    wrong = letter(drawn.repairs, next(each for each in drawn.repairs if each is not drawn.fault))
    _, said = mystery(5, "--repair", wrong)
    assert "The problem is still there" in said and drawn.fault.explanation not in said
    assert (tmp_path / f"mysteries/day-5-seed-0/repair-{wrong.upper()}.jsonl").is_file()

    right = ("--cause", letter(drawn.causes, drawn.fault), "--repair", letter(drawn.repairs, drawn.fault))
    _, said = mystery(5, "--step", solve(drawn).step, *right)
    assert said.count("✓") == 4 and drawn.fault.explanation in said
    _, said = mystery(5, "--step", 1, *right)
    assert "✗ The step" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((99,), "Day 99 has no mystery"),
        ((1, "--repair", "Z"), "Give one of the letters A, B, C, D."),
        ((1, "--step", 3), "Give --step, --cause and --repair together."),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(mystery, tmp_path, arguments, message):
    code, said = mystery(*arguments)
    assert code == 2 and message in said
    assert list(tmp_path.iterdir()) == []
