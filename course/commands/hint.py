"""`course hint`."""

from grader.labs import find_lab

from .arguments import DayOrChallenge, current_workspace
from .terminal import out


def command(day: DayOrChallenge) -> None:
    """Show the next hint, below the hints that you have already seen.

    Each hint reveals more of the answer than the previous hint.
    """
    lab, workspace = find_lab(day), current_workspace()
    translation = workspace.translation()
    lab = translation.lab(lab)
    hint = workspace.next_hint(lab)
    if hint is None:
        out.print(f"{lab.label} has no hints. Run `course check {day}` to see what the checks expect.")
        return
    line = translation.translate("Hint {number} of {total}: {text}")
    for number, text in enumerate(lab.hints[: hint.number - 1], start=1):
        out.print(line.format(number=number, total=hint.total, text=text) + "\n", style="dim")
    out.print(line.format(number=hint.number, total=hint.total, text=hint.text))
    if hint.number == hint.total:
        out.print(f"\nThat is the last hint. `course solution {day}` prints the reference answer.")
