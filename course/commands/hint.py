"""`course hint`."""

from grader.labs import find_lab

from .arguments import DayOrChallenge, current_workspace
from .terminal import out


def command(day: DayOrChallenge) -> None:
    """Show the day's next hint, below those that you have seen. Each gives away more than the last."""
    lab = find_lab(day)
    hint = current_workspace().next_hint(lab)
    if hint is None:
        out.print(f"{lab.label} has no hints. `course check {day}` says what it expected.")
        return
    for number, text in enumerate(lab.hints[: hint.number - 1], start=1):
        out.print(f"Hint {number} of {hint.total}: {text}\n", style="dim")
    out.print(str(hint))
    if hint.number == hint.total:
        out.print(f"\nThat is the last hint. `course solution {day}` prints the reference answer.")
