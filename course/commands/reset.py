"""`course reset`."""

from grader.labs import find_lab

from .arguments import DayOrChallenge, current_workspace
from .terminal import out


def command(day: DayOrChallenge) -> None:
    """Start a day again, with a hollow answer and a new notebook. Your old answers stay in the history."""
    lab = find_lab(day)
    for notice in current_workspace().reset(lab):
        out.print(notice)
    out.print(
        f"{lab.label} has been reset. If its notebook is open, choose File > Reload Notebook from Disk."
    )
