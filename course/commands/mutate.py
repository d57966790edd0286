"""`course mutate`."""

import typer

from grader.answers import reference_cell
from grader.checks import chosen_seed
from grader.labs import find_lab, label_of
from grader.mutants import MutantReport, MutantStatus, catching_check, list_mutants, run_mutants

from .arguments import AsJson, DayOrChallenge, Reference, current_workspace, stored_answer
from .terminal import err, out, print_json, print_status, working


def command(day: DayOrChallenge, reference: Reference = False, as_json: AsJson = False) -> None:
    """Make one deliberate mistake at a time in a copy of your answer, and show which check catches it.

    Each changed copy is called a mutant. The exit code is 0 if the checks catch every mutant, 1 if a mutant
    passes the checks, and 2 if your own answer does not pass them.
    """
    lab = find_lab(day)
    source = (
        reference_cell(lab) if reference else stored_answer(current_workspace("Or add --reference."), lab)
    )
    mutants = list_mutants(lab)
    with working(f"Checking the mutants of {lab.label}", len(mutants)) as advance:
        report = run_mutants(lab, source, chosen_seed(), on_progress=advance)
    if as_json:
        print_json(report.to_json())
    elif report.problem:
        err.print(report.problem, style="red")
    else:
        _show(report, {mutant.name: catching_check(lab, mutant) for mutant in mutants})
        example = f"course run {day} --mutant {lab.headline_mutant or 'NAME'}"
        if reference:
            example += " --reference"
        if not lab.is_challenge:
            out.print(f"To see how a mutant changes the experiment: `{example}`")
    if report.problem:
        raise typer.Exit(2)
    raise typer.Exit(0 if report.passed else 1)


def _show(report: MutantReport, named_checks: dict[str, str]) -> None:
    """Print each mutant's result. `named_checks` gives the check that is meant to catch each mutant."""
    for mutant in report.mutants:
        title = f"{mutant.name}: {mutant.description}"
        if mutant.status is MutantStatus.NOT_APPLICABLE:
            print_status(None, title, "not applicable: it finds nothing to change in this answer")
        elif mutant.status is MutantStatus.SURVIVED:
            print_status(False, title, f"survived: every check passes with this change\n{mutant.diff}")
        elif not mutant.caught_by:
            print_status(True, title, "caught: the changed answer cannot run")
        else:
            named = named_checks[mutant.name]
            first = named if named in mutant.caught_by else mutant.caught_by[0]
            others = len(mutant.caught_by) - 1
            more = f" and {others} more" if others else ""
            print_status(True, title, f'caught by "{first}"{more}')
    fates = [mutant.status for mutant in report.mutants]
    tally = (f"{fates.count(fate)} {fate.replace('_', ' ')}" for fate in MutantStatus)
    out.print(f"\n{label_of(report.day)}: {', '.join(tally)}.", style="bold")
