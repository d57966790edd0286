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

from ..real_model import COST_WARNING, NO_SANDBOX_WARNING, RealModel, run_on_real_model
from .arguments import (
    AsJson,
    BaseUrl,
    Day,
    KeyEnv,
    MaxUsd,
    Reference,
    current_workspace,
    stored_answer,
)
from .results import show_diff, show_runs
from .terminal import notify, out, print_json, working


def command(
    day: Day,
    reference: Reference = False,
    mutant: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Run the experiment twice: first on the unchanged answer, then on this mutant. "
            "A mutant is a copy of the answer with one deliberate mistake. "
            "`course mutate` lists the mutants' names.",
        ),
    ] = None,
    as_json: AsJson = False,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="PROVIDER:NAME",
            help="Use a real model instead of the scripted model. The result is never graded.",
        ),
    ] = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    max_usd: MaxUsd = None,
    tool_format: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT", help="How the model writes tool calls: native, xml or plain. Requires --model."
        ),
    ] = None,
    max_steps: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, help="The maximum number of steps in each run. Applies only with --model."
        ),
    ] = 30,
    confine: Annotated[
        bool,
        typer.Option(
            help="Run the model's commands in a sandbox (the default), or without one. "
            "Applies only with --model."
        ),
    ] = True,
) -> None:
    """Run the day's experiment on your answer.

    For each earlier day, the experiment uses your answer if it has passed, and otherwise the reference
    answer.
    """
    lab = find_lab(day)
    if lab.is_challenge:
        raise HarnessError(
            f"A challenge has no experiment. To run its scenarios, use `course check {lab.key}`."
        )
    answers, reference_days = ({lab.day: reference_cell(lab)}, []) if reference else _own_answers(lab)
    mutated = None if mutant is None else _mutated(lab, mutant, answers[lab.day])
    whose = "the reference answer" if reference else "your answer"

    if model is not None:
        notify([*_reference_notice(reference_days), COST_WARNING, *([] if confine else [NO_SANDBOX_WARNING])])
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
        notify(_reference_notice(reference_days))
        runs = _run(lab, answers) if mutated is None else _run_mutant(lab, answers | {lab.day: mutated})
        summaries = {name: run.summary for name, run in runs.items()}
        print_json({"day": lab.day, "runs": summaries, "mutant": mutant, "stand_ins": reference_days})
        return

    out.print(f"{lab.label}: {lab.title}, on {whose}", style="bold")
    for line in _reference_notice(reference_days):
        out.print(line, style="yellow")
    if mutant is None or mutated is None:
        show_runs(_run(lab, answers))
        return
    out.print(f"\nMutant {mutant}: {find_mutant(lab, mutant).description}")
    show_diff(diff(answers[lab.day], mutated))
    show_runs(_run(lab, answers), "before")
    show_runs(_run_mutant(lab, answers | {lab.day: mutated}), "after")


def _own_answers(lab: Lab) -> tuple[dict[int, str], list[int]]:
    """Return the learner's answers by day, and the earlier days for which the reference answer is used."""
    workspace = current_workspace("Or add --reference.")
    if is_hollow(lab, stored_answer(workspace, lab)):
        raise HarnessError(
            f"`{lab.function}` is still hollow. Write it in the {lab.label} notebook's answer cell, "
            f"or run the experiment on the reference answer with `course run {lab.day} --reference`."
        )
    notify(workspace.refresh(lab))
    if workspace.changed_files(lab):
        notify(
            [
                "Some of the course's files in your lab were changed. This run uses the original files. "
                "`course verify` lists the changed files."
            ]
        )
    return workspace.answers_for(lab), workspace.reference_days(lab)


def _reference_notice(days: list[int]) -> list[str]:
    if not days:
        return []
    *first, last = map(str, days)
    listed = f"Days {', '.join(first)} and {last}" if first else f"Day {last}"
    return [f"The reference answer is used for {listed}, which you have not passed yet."]


def _mutated(lab: Lab, name: str, source: str) -> str:
    mutated = apply_mutant(lab, name, source)
    if mutated is None:
        raise HarnessError(
            f"The mutant {name} finds nothing to change in this answer. "
            f"To see it on the reference answer, run `course run {lab.day} --mutant {name} --reference`."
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
