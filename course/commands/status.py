"""`course status`."""

from grader.answers import is_hollow
from grader.labs import Lab, all_challenges, all_labs

from ..store.history import same_text
from ..workspace import Workspace
from .arguments import current_workspace
from .terminal import out, print_status


def command() -> None:
    """Show your progress on each day and challenge, and what to do next."""
    workspace = current_workspace()
    labs = all_labs()
    width = max(len(lab.title) for lab in labs)
    for lab in labs:
        good, state = _state(workspace, lab)
        print_status(good, f"Day {lab.day}  {lab.title:{width}}  {state}")
    if challenges := all_challenges():
        out.print("\nOptional challenges, in notebooks/challenges/:", style="bold")
    for lab in challenges:
        good, state = _state(workspace, lab)
        print_status(
            good, f"{lab.name:{max(len(each.name) for each in challenges)}}  after Day {lab.day}  {state}"
        )
    unfinished = [lab for lab in labs if workspace.progress(lab).passed is None]
    out.print(f"\n{len(labs) - len(unfinished)} of {len(labs)} days passed.", style="bold", end=" ")
    if unfinished:
        out.print(f"`course start` opens Day {unfinished[0].day}.")
    else:
        out.print(f"`course run {labs[-1].day}` now uses only your own answers.")


def _state(workspace: Workspace, lab: Lab) -> tuple[bool | None, str]:
    """Return whether the lab has passed (None if it has no result yet), and a description of its state."""
    day, answer = workspace.progress(lab), workspace.answer(lab)
    if day.passed is not None:
        if same_text(day.passed, answer):
            return True, "passed"
        note = "" if lab.is_challenge else " (later days use the version that passed)"
        return True, f"passed, and edited afterwards{note}: see `course history {lab.key}`"
    if is_hollow(lab, answer):
        return None, "not started"
    if day.score is None:
        return None, f"started, not checked: run `course check {lab.key}`"
    return False, f"{day.score:g} of {day.max_score:g} points at the last check"
