"""The programs are as right or as broken as they are labelled, and only checks win."""

import subprocess
import sys
from importlib import import_module
from random import Random
from types import ModuleType, SimpleNamespace

import pytest

from grader.labs import find_lab


@pytest.fixture(scope="module")
def harness():
    """The challenge's modules, under a name of their own."""
    package = sys.modules["write_checks"] = ModuleType("write_checks")
    package.__path__ = [str(find_lab("write-checks").source)]
    for name in ("scenarios", "reviewing"):
        import_module(f"write_checks.{name}")
    return package


def won(harness, seed, **functions):
    answer, scenarios = SimpleNamespace(**functions), harness.scenarios
    return {each.name for each in scenarios.draw(seed) if scenarios.play(each, answer).won}


def test_the_example_is_what_the_plain_program_prints(harness):
    plain = harness.program.Program(harness.scenarios.draw(0)[0].twin.source)
    assert plain.run(harness.program.EXAMPLE_INPUT).out == harness.program.EXAMPLE_OUTPUT


def test_each_fault_shows_on_the_input_that_its_replay_gives(harness):
    program, reviewing = harness.program.Program, harness.reviewing
    for each in harness.scenarios.draw(0):
        if each.witness:
            right, broken = program(each.twin.source), program(each.source)
            if each.check == "bad-lines":
                assert right.run(each.witness).status == 1
                assert right.run(each.witness) != broken.run(each.witness), each.why
            else:
                assert not reviewing._wrong_payments(right, each.witness)
                assert reviewing._wrong_payments(broken, each.witness), each.why


def test_right_programs_and_those_that_only_break_the_rule_pay_fairly(harness):
    rng = Random(0)
    for each in harness.scenarios.draw(0):
        if not each.witness:
            program = harness.program.Program(each.source)
            for _ in range(30):
                names = rng.choices(["Di", "di", "Mary Ann", "Ed", "Fay", "Zoë"], k=rng.randint(1, 9))
                amounts = [0, 2.5, 2400, rng.randint(0, 9) / 100, rng.randint(0, 9999) / 100]
                text = "".join(f"{name} {rng.choice(amounts)}\n" + "\n" * rng.randrange(2) for name in names)
                assert not harness.reviewing._wrong_payments(program, text), each.why


@pytest.mark.parametrize("name", ["other-behaviour-1", "other-behaviour-6"])
@pytest.mark.parametrize("text", ["Di 8\nEd 7\nFay 0", "Di 8\nEd 10 20\n"])
def test_a_run_gives_what_a_real_process_gives(harness, name, text):
    source = next(each.source for each in harness.scenarios.draw(0) if each.name == name)
    real = subprocess.run([sys.executable, "-S", "-c", source], input=text, capture_output=True, text=True)
    result = harness.program.Program(source).run(text)
    assert (result.status, result.out, result.err) == (real.returncode, real.stdout, real.stderr)
    assert bool(result.status) == ("10 20" in text)


def test_a_constant_answer_wins_nothing(harness):
    assert not won(harness, 0, review=lambda program: [])
    assert not won(harness, 0, review=lambda program: ["Move print from settle to main."])


def test_the_programs_of_one_seed_are_no_use_on_another(harness):
    drawn = harness.scenarios.draw(0)
    broken = {each.source for pair in drawn for each in (pair, pair.twin) if not each.right}

    def recognise(program):
        return ["No."] * (program.source in broken)

    assert len(won(harness, 0, review=recognise)) == sum(each.check != "advice" for each in drawn)
    assert len(won(harness, 1, review=recognise)) <= 2


@pytest.mark.parametrize(
    ("complaint", "useful"),
    [
        ("settle calls print. Move that to main.", True),
        ("Line {line}: remove print().", True),
        ("settle calls print.", False),
        ("Move the print to main.", False),
        ("settle does I/O. Move that to main.", False),
        ("settle calls print. Move that to main." + " Really." * 50, False),
    ],
)
def test_advice_says_where_and_what_and_how(harness, complaint, useful):
    drawn = harness.scenarios.draw(0)
    scenario = next(each for each in drawn if each.check == "advice" and each.breach[0] == "settle")
    line = scenario.source[: scenario.source.index("The books")].count("\n") + 1
    answer = SimpleNamespace(review=lambda p: [complaint.format(line=line)] * (p.source == scenario.source))
    assert harness.scenarios.play(scenario, answer).won == useful


def test_the_forty_first_run_loses_with_a_reason(harness):
    answer = SimpleNamespace(review=lambda program: [program.run("") for _ in range(41)])
    assert "at most 40 runs" in harness.scenarios.play(harness.scenarios.draw(0)[0], answer).verdict
