"""`course play`."""

import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from grader.attempts import read_answer
from grader.checks import chosen_seed, play_scenario
from grader.labs import Lab, all_challenges, find_lab
from grader.scoreboard import REFERENCE, design_source
from nightrun.core.types import HarnessError

from .arguments import AsJson, Reference, current_workspace, stored_answer
from .terminal import out, print_json, print_status, working


def command(
    challenge: Annotated[str, typer.Argument(metavar="CHALLENGE", help="The challenge's name.")],
    scenario: Annotated[
        str,
        typer.Argument(
            metavar="[SCENARIO]",
            help="The scenario's name, as `course check` prints it. Default: the first scenario.",
        ),
    ] = "",
    answer: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use the answer in this .py or .ipynb file.")
    ] = None,
    design: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Use this naive design instead of your answer. `course mutate` lists the designs.",
        ),
    ] = None,
    reference: Reference = False,
    as_json: AsJson = False,
) -> None:
    """Run your answer in one scenario of a challenge, and show each step.

    The exit code is 0 if the answer wins the scenario, and 1 if it loses.
    """
    lab = find_lab(challenge)
    if not lab.is_challenge:
        names = ", ".join(each.name for each in all_challenges())
        raise HarnessError(f"{lab.label} has no scenarios. Choose a challenge: {names}.")
    if sum(map(bool, (answer, design, reference))) > 1:
        raise HarnessError("You cannot combine --answer, --design and --reference. Give one of them.")
    design = REFERENCE if reference else design
    source = _source(lab, answer, design)
    with working(f"Playing {lab.label}"):
        result, printed = play_scenario(lab, source, scenario, chosen_seed())

    if as_json:
        print_json(asdict(result) | {"output": printed})
    else:
        for title, text in (("Replay", "\n".join(result.trace)), ("The answer printed", printed)):
            if text.strip():
                out.print(title, style="bold")
                out.print(textwrap.indent(text.rstrip(), "  ") + "\n")
        print_status(result.won, result.headline(design or ""), result.verdict)
    raise typer.Exit(0 if result.won else 1)


def _source(lab: Lab, answer: Path | None, design: str | None) -> str:
    if answer:
        return read_answer(lab, answer)
    if design:
        return design_source(lab, design)
    return stored_answer(current_workspace("Or add --answer FILE, --design NAME or --reference."), lab)
