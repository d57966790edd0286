"""`course mystery`."""

import json
import textwrap
from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated

import typer
from rich.cells import cell_len

from grader.translation import UNTRANSLATED, Translation
from nightrun.core.types import HarnessError
from nightrun.disk.events import EVENTS_FILE
from nightrun.disk.writing import write_atomically

from ..mystery import wording
from ..mystery.cases import Fault
from ..mystery.drawing import Mystery, Solution, draw, solve
from ..mystery.nights import Night
from ..mystery.page import render_page
from ..workspace import Workspace
from .terminal import out, print_status, working

PAGE_FILE, MORNING_FILE = "mystery.html", "morning.txt"
WIDTH = 100


def command(
    day: Annotated[
        int | None, typer.Argument(metavar="[DAY]", help="The day's number. Default: the last day.")
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The number that selects the mystery. Default: 0, the mystery in the lesson."
        ),
    ] = None,
    repair: Annotated[
        str | None,
        typer.Option(
            metavar="LETTER",
            help="The letter of one of the listed repairs. "
            "The night runs again with that repair, and you see both results.",
        ),
    ] = None,
    step: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="The number of the step where you think the night first went wrong. "
            "Requires --cause and --repair.",
        ),
    ] = None,
    cause: Annotated[
        str | None,
        typer.Option(
            metavar="LETTER",
            help="The letter of the cause that you choose from the list. Requires --step and --repair.",
        ),
    ] = None,
) -> None:
    """Create a mystery night: a short run with one hidden fault for you to find.

    The command writes the night's log, and a web page for reading it, into a folder under mysteries/. To
    answer without a browser, test a repair with --repair. Add --step and --cause to see which of your answers
    are right, and to get the explanation.
    """
    mystery = draw(day, seed)
    folder = Path("mysteries", f"day-{mystery.day}-seed-{mystery.seed}")
    if (step, cause) != (None, None) and None in (step, cause, repair):
        raise HarnessError("An answer has three parts. Give --step, --cause and --repair together.")
    chosen_cause = None if cause is None else _option_for_letter(mystery.causes, cause, "--cause")
    chosen_repair = None if repair is None else _option_for_letter(mystery.repairs, repair, "--repair")
    workspace = Workspace.find(Path.cwd())
    translation = workspace.translation() if workspace else UNTRANSLATED
    folder.mkdir(parents=True, exist_ok=True)
    if chosen_repair is None:
        _write_mystery(mystery, folder, translation)
        return
    solution = _rerun(mystery, chosen_repair, folder, translation)
    if step and chosen_cause:
        _explain(mystery, solution, step, chosen_cause, chosen_repair, translation)


def _write_mystery(mystery: Mystery, folder: Path, translation: Translation) -> None:
    """Write the mystery's log, questions and page into `folder`, and print the questions."""
    with working("Running the night, and repeating it with each repair"):
        solution = solve(mystery)
        page = render_page(mystery, solution, translation=translation)
    again = f"course mystery {mystery.day} --seed {mystery.seed}"
    translate, labels = translation.translate, wording.labels(translation)
    causes = [translate(fault.cause) for fault in mystery.causes]
    repairs = [translate(fault.repair) for fault in mystery.repairs]
    paragraphs = [
        wording.title(mystery, translation),
        *map(_wrapped, wording.briefing(mystery, translation)),
        _table(solution.night.morning()),
        f"1. {labels['step_question']}\n{_wrapped(labels['step_advice'], '   ')}",
        f"2. {labels['cause_question']}\n{_lettered(causes)}",
        f"3. {labels['repair_question']}\n{_lettered(repairs)}",
        translate("Try a repair:  {repair}\nAnswer:        {answer}").format(
            repair=f"{again} --repair LETTER", answer=f"{again} --step N --cause LETTER --repair LETTER"
        ),
    ]
    morning = "\n\n".join(paragraphs) + "\n"
    _write_log(folder / EVENTS_FILE, solution.night)
    write_atomically(folder / MORNING_FILE, morning)
    write_atomically(folder / PAGE_FILE, page)
    out.print(morning)
    out.print(f"To read the log and answer in a browser, open {folder / PAGE_FILE}")
    out.print(f"The log is also in {folder / EVENTS_FILE}, and this text is in {folder / MORNING_FILE}")


def _rerun(mystery: Mystery, repair: Fault, folder: Path, translation: Translation) -> Solution:
    """Run the night again with a repair, write its log, and print the results before and after."""
    with working("Running the night again"):
        solution, rerun = solve(mystery), mystery.night(repair)
    log = folder / f"repair-{ascii_uppercase[mystery.repairs.index(repair)]}.jsonl"
    _write_log(log, rerun)
    rows = [(*row, now) for row, (_, now) in zip(solution.night.morning(), rerun.morning(), strict=True)]
    labels = wording.labels(translation)
    table = _table([("", labels["before"], labels["after"]), *rows])
    out.print(f"{translation.translate(repair.repair)}\n\n{table}\n")
    verdict = wording.rerun_verdict(solution, rerun, translation)
    print_status(solution.is_fixed_in(rerun), verdict, f"This night's log is {log}")
    return solution


def _explain(
    mystery: Mystery, solution: Solution, step: int, cause: Fault, repair: Fault, translation: Translation
) -> None:
    """Print whether each of the three answers is right, and then the explanation of the fault."""
    fault, labels = mystery.fault, wording.labels(translation)
    step_verdict = _wrapped(wording.step_verdict(solution, step, translation))
    out.print()
    print_status(step in solution.accepted_steps, labels["step"], step_verdict)
    print_status(cause is fault, labels["cause"], wording.cause_verdict(mystery, cause, translation))
    print_status(repair is fault, labels["repair"], wording.repair_verdict(mystery, repair, translation))
    out.print(f"\n{_wrapped(translation.translate(fault.explanation))}")


def _option_for_letter(options: Sequence[Fault], letter: str, flag: str) -> Fault:
    lettered = dict(zip(ascii_uppercase, options, strict=False))
    if (chosen := lettered.get(letter.strip(" .").upper())) is None:
        raise HarnessError(f"{flag} is {letter!r}. Give one of the letters {', '.join(lettered)}.")
    return chosen


def _write_log(path: Path, night: Night) -> None:
    write_atomically(path, "".join(json.dumps(event) + "\n" for event in night.log))


def _wrapped(words: str, indent: str = "") -> str:
    """Return the words in lines. The terminal wraps wide characters, which need no space for a break."""
    if cell_len(words) > len(words):
        return indent + words
    return textwrap.fill(words, WIDTH, initial_indent=indent, subsequent_indent=indent)


def _lettered(options: Sequence[str]) -> str:
    return "\n".join(f"   {letter}. {words}" for letter, words in zip(ascii_uppercase, options, strict=False))


def _table(rows: Sequence[Sequence[str]]) -> str:
    def padded(value: str) -> str:
        return value + " " * (10 - cell_len(value))

    return "\n".join(f"  {name:<32}{''.join(map(padded, values))}".rstrip() for name, *values in rows)
