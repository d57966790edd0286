"""Generated runs, and how a stall detector is scored on one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from grader.scenarios import Played

from .attempt import Attempt
from .steps import Step
from .stories import STORIES, Story

GRACE = 12  # the number of steps that a stuck run may waste


@dataclass(frozen=True)
class Scenario:
    name: str
    check: str
    steps: list[Step] = field(repr=False)  # all the steps, if nobody stops the run
    stuck_after: int | None  # the last step that got closer, counted from 1; None if the run finishes
    closer: dict[int, str] = field(repr=False)  # each step that got closer, and how
    story: Story = field(repr=False)


def draw(seed: int) -> list[Scenario]:
    scenarios = []
    for check, stories in STORIES.items():
        for number, story in enumerate(stories, 1):
            run = Attempt(Random(f"{seed}:{check}:{number}"))
            story.write(run)
            stuck_after = max(run.closer) if story.stuck else None
            scenarios.append(Scenario(f"{check}-{number}", check, run.steps, stuck_after, run.closer, story))
    return scenarios


def first_stop(scenario: Scenario, why_stop: Callable[[list[Step]], str]) -> tuple[int | None, str]:
    """Return the step after which the detector stops the run (or None), and the detector's reason."""
    for number in range(1, len(scenario.steps)):  # after the last step there is nothing left to stop
        if reason := why_stop(scenario.steps[:number]):
            return number, reason
    return None, ""


def play(scenario: Scenario, answer: Any) -> Played:
    stop, reason = first_stop(scenario, answer.why_stop)
    stuck, story = scenario.stuck_after, scenario.story
    burned = 0 if stuck is None else max(0, (stop or len(scenario.steps)) - stuck)
    early = stop is not None and (stuck is None or stop < stuck)
    outcome = f"the run was stopped at step {stop}" if stop else "the run was never stopped"
    if stop and (last := max((n for n in scenario.closer if n <= stop), default=0)) and early:
        outcome += f", although step {last} had got closer ({scenario.closer[last]})"
    won = not early and burned <= GRACE
    if won:
        verdict = f"The model {story.what}, and {outcome}."
    elif stuck is None:
        verdict = (
            f"Expected the run to finish at step {len(scenario.steps)}; {outcome}. "
            f"The model {story.what}.\n{story.question}"
        )
    elif early:
        verdict = (
            f"Expected the run to continue until step {stuck}, the last step that got closer; {outcome}.\n"
            "How many steps can a slow run take between two steps that get closer?"
        )
    else:
        verdict = (
            f"Expected a stop by step {stuck + GRACE}; {outcome}. "
            f"After step {stuck} the model {story.what}.\n{story.question}"
        )
    counts = {"steps burned": burned, "runs cut off": int(early)}
    return Played(won, verdict, _replay(scenario, stop, reason), counts)


def _replay(scenario: Scenario, stop: int | None, reason: str) -> list[str]:
    lines = []
    for number, step in enumerate(scenario.steps, 1):
        lines += f"{number:>2}. {step}".splitlines()
        if number in scenario.closer:
            lines.append(f"    + closer: {scenario.closer[number]}")
        if number == scenario.stuck_after:
            lines.append("=== After this step, the run gets no closer.")
        if number == stop:
            lines.append(f"=== The detector stops the run: {reason}")
            following = next((later for later in scenario.closer if later > number), None)
            if following:
                lines.append(f"=== Step {following} would have got closer: {scenario.closer[following]}.")
            break
        if scenario.stuck_after and number == scenario.stuck_after + GRACE:
            lines.append("=== This was the last chance to stop in time. The replay ends here.")
            break
    return lines
