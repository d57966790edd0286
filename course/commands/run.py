"""`course run`."""

from collections.abc import Mapping
from typing import Annotated

import typer

from grader.answers import is_hollow, reference_cell
from grader.experiments import RunResult, run_experiment
from grader.labs import Lab, find_lab
from grader.mutants import apply_mutant, diff, find_mutant
from grader.problems import AnswerError
from nightrun.core.types import HarnessError

from ..real_model import CHARGES, UNCONFINED, RealModel, run_on_real_model
from .arguments import (
    AsJson,
    BaseUrl,
    DayOrChallenge,
    KeyEnv,
    MaxUsd,
    Reference,
    current_workspace,
    stored_answer,
)
from .results import show_diff, show_runs
from .terminal import notify, out, print_json, working


def command(
    day: DayOrChallenge,
    reference: Reference = False,
    mutant: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Make this deliberate mistake first. `course mutate` lists them."),
    ] = None,
    as_json: AsJson = False,
    model: Annotated[
        str | None,
        typer.Option(metavar="PROVIDER:NAME", help="Use a real model. Optional, and never graded."),
    ] = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    max_usd: MaxUsd = None,
    tool_format: Annotated[str | None, typer.Option(help="With --model: native, xml or plain.")] = None,
    max_steps: Annotated[int, typer.Option(min=1, help="With --model: the most steps in each run.")] = 30,
    confine: Annotated[bool, typer.Option(help="With --model: run in a sandbox.")] = True,
) -> None:
    """Run the day's experiment on your answer, and on those of the earlier days that you have passed."""
    lab = find_lab(day)
    if lab.is_challenge:
        raise HarnessError(f"A challenge has no experiment. `course check {lab.key}` plays its scenarios.")
    answers, stand_ins = ({lab.day: reference_cell(lab)}, []) if reference else _own_answers(lab)
    mutated = None if mutant is None else _mutated(lab, mutant, answers[lab.day])
    whose = "the reference answer" if reference else "your answer"

    if model is not None:
        notify([*_standing_in(stand_ins), CHARGES, *([] if confine else [UNCONFINED])])
        answers |= {} if mutated is None else {lab.day: mutated}
        choice = RealModel(model, base_url, tool_format, max_steps, key_env, max_usd)
        runs = run_on_real_model(lab, answers, choice, confine)
        if as_json:
            print_json(
                {"day": lab.day, "runs": {name: run.summary for name, run in runs.items()}, "model": model}
            )
        else:
            show_runs(runs)
        return
    if base_url or key_env or max_usd or tool_format:
        raise HarnessError("--base-url, --key-env, --max-usd and --tool-format need --model PROVIDER:NAME.")

    if as_json:
        notify(_standing_in(stand_ins))
        runs = _run(lab, answers) if mutated is None else _run_mutant(lab, answers | {lab.day: mutated})
        summaries = {name: run.summary for name, run in runs.items()}
        print_json({"day": lab.day, "runs": summaries, "mutant": mutant, "stand_ins": stand_ins})
        return

    out.print(f"{lab.label}: {lab.title}, on {whose}", style="bold")
    for line in _standing_in(stand_ins):
        out.print(line, style="yellow")
    if mutant is None or mutated is None:
        show_runs(_run(lab, answers))
        return
    out.print(f"\nMutant {mutant}: {find_mutant(lab, mutant).description}")
    show_diff(diff(answers[lab.day], mutated))
    show_runs(_run(lab, answers), "before")
    show_runs(_run_mutant(lab, answers | {lab.day: mutated}), "after")


def _own_answers(lab: Lab) -> tuple[dict[int, str], list[int]]:
    workspace = current_workspace("Or add --reference.")
    if is_hollow(lab, stored_answer(workspace, lab)):
        raise HarnessError(
            f"`{lab.function}` is still hollow. Write it in the {lab.label} notebook's answer cell, "
            f"or watch the reference with `course run {lab.day} --reference`."
        )
    notify(workspace.refresh(lab))
    if workspace.changed_files(lab):
        notify(
            ["The run uses the course's files, and the lab's copy differs from them. See `course verify`."]
        )
    return workspace.answers_for(lab), workspace.stand_ins(lab)


def _standing_in(days: list[int]) -> list[str]:
    if not days:
        return []
    *first, last = map(str, days)
    listed = f"Days {', '.join(first)} and {last}" if first else f"Day {last}"
    return [f"The reference stands in for {listed}, which you have not passed yet."]


def _mutated(lab: Lab, name: str, source: str) -> str:
    mutated = apply_mutant(lab, name, source)
    if mutated is None:
        raise HarnessError(
            f"The mutant {name} finds nothing to change in this answer. "
            f"See it on the reference: `course run {lab.day} --mutant {name} --reference`."
        )
    return mutated


def _run(lab: Lab, answers: Mapping[int, str]) -> dict[str, RunResult]:
    with working(f"Running {lab.label}") as advance:
        return run_experiment(lab, answers, on_progress=advance)


def _run_mutant(lab: Lab, answers: Mapping[int, str]) -> dict[str, RunResult]:
    try:
        return _run(lab, answers)
    except AnswerError as error:
        raise HarnessError(f"With the mutant's change, the experiment could not finish.\n{error}") from error
