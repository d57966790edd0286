"""The recorded run of `course measure`, and what the lessons say about it."""

import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from course.measure.experiments import EXPERIMENTS
from course.measure.results import RECORDING, recorded, recorded_setup
from course.measure.running import PREPARATION, measure
from course.measure.trials import read_trials
from course.notebook.measured import measured
from nightrun.core.types import HarnessError

LESSONS = Path(__file__).parents[2] / "course" / "lessons"
SEEDS = range(30)


def test_todays_code_builds_the_recorded_prompts_and_counts_the_replies_as_recorded():
    def ask(prompt):
        pytest.fail(f"The recording has no reply to this prompt. See docs/measuring.md.\n\n{prompt}")

    def in_order(trials):
        return sorted(trials, key=lambda trial: (trial.experiment, trial.arm, trial.seed))

    assert in_order(measure(list(EXPERIMENTS), SEEDS, ask, RECORDING)) == in_order(read_trials(RECORDING))


def test_the_recording_is_shown_with_no_model(course):
    document = course("measure", "--json").json
    assert document["model"] == recorded_setup()["model"]
    assert list(document["experiments"]) == list(EXPERIMENTS)
    trials = read_trials(RECORDING)
    for name, arms in document["experiments"].items():
        assert list(arms) == list(EXPERIMENTS[name].arms)
        for arm, figures in arms.items():
            successes = sum(trial.counted for trial in trials if (trial.experiment, trial.arm) == (name, arm))
            assert (figures["successes"], figures["trials"]) == (successes, len(SEEDS))
            assert 0 <= figures["low"] <= successes / len(SEEDS) <= figures["high"] <= 1

    shown = course("measure", "formats").out
    assert all(str(result) in shown for result in recorded()["formats"].values())
    assert "tokens in" in shown and "state" not in shown


def test_every_count_in_a_lesson_is_one_of_its_experiments_counts():
    summaries = sum(trial.counted for trial in read_trials(RECORDING) if trial.arm == PREPARATION)
    results, shown = recorded(), set()
    for lesson in LESSONS.glob("day-*.md"):
        for section in re.findall(r"(?ms)^#+ Does a real model do this\?$(.*?)^#", lesson.read_text()):
            (name,) = set(re.findall(r'lab\.measured\("(\w+)"', section))
            counts = {result.successes for result in results[name].values()}
            if EXPERIMENTS[name].preparation:
                counts.add(summaries)
            stated = set(map(int, re.findall(r"(\d+)\s+of\s+30\b", section)))
            assert stated and stated <= counts, lesson.name
            shown.add(name)
    assert shown == set(EXPERIMENTS)


@pytest.mark.parametrize("name", EXPERIMENTS)
@pytest.mark.exhaustive_except("formats")
def test_the_view_has_a_chart_and_the_exact_replies(name):
    page = BeautifulSoup(measured(name, (), [7, 29]).html, "html.parser")
    results = recorded()[name].values()
    assert all(str(result) in page.select_one(".nr-figure")["aria-label"] for result in results)
    replies = [str(result.records[seed].reply) for seed in (7, 29) for result in results]
    assert [cell.text for cell in page.select("td code")] == replies


@pytest.mark.parametrize(
    ("name", "arms", "seeds", "message"),
    [
        ("speed", (), [0], "Choose from: state"),
        ("state", ["short"], [0], "bare, transcript, rebuilt"),
        ("state", (), [30], "from 0 to 29"),
        ("state", (), [], "from 0 to 29"),
    ],
)
def test_the_view_explains_a_wrong_choice(name, arms, seeds, message):
    with pytest.raises(HarnessError, match=message):
        measured(name, arms, seeds)
