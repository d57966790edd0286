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
from .terminal import mark, out, print_json, working


def command(
    challenge: Annotated[str, typer.Argument(metavar="CHALLENGE", help="The challenge's name.")],
    scenario: Annotated[
        str,
        typer.Argument(
            metavar="[SCENARIO]", help="Its name, as `course check` gives it. Default: the first."
        ),
    ] = "",
    answer: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Play this .py or .ipynb file. Needs no workspace.")
    ] = None,
    design: Annotated[
        str | None, typer.Option(metavar="NAME", help="Play one of the naive designs. Needs no workspace.")
    ] = None,
    reference: Reference = False,
    as_json: AsJson = False,
) -> None:
    """Play one scenario on your answer, and show each step. Exits 0 if it won, and 1 if it lost."""
    lab = find_lab(challenge)
    if not lab.is_challenge:
        names = ", ".join(each.name for each in all_challenges())
        raise HarnessError(f"{lab.label} has no scenarios. Name a challenge: {names}.")
    if sum(map(bool, (answer, design, reference))) > 1:
        raise HarnessError(
            "--answer, --design and --reference each name an answer to play. Give one of them."
        )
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
        mark(result.won, result.headline(design or ""), result.verdict)
    raise typer.Exit(0 if result.won else 1)


def _source(lab: Lab, answer: Path | None, design: str | None) -> str:
    if answer:
        return read_answer(lab, answer)
    if design:
        return design_source(lab, design)
    return stored_answer(current_workspace("Or add --answer FILE, --design NAME or --reference."), lab)
