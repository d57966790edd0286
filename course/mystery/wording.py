"""The texts of a mystery, which its page and the terminal share."""

from .cases import all_cases
from .drawing import Mystery, Solution
from .nights import Night

STEP_QUESTION = "At which step did the night first go wrong?"
STEP_ADVICE = (
    "Name the first step that the fault changed or delayed. A step is changed if its tool calls, claim, "
    "verdict or code would be different without the fault. Wrong text in a context does not count until it "
    "changes a step. A problem that the harness handles well does not count either. If something happened "
    "between two steps, such as a rollback or a failed call to the model, you may name either step."
)
CAUSE_QUESTION = "What was the cause?"
REPAIR_QUESTION = "Which repair fixes the problem?"


def title(mystery: Mystery) -> str:
    return f"Mystery night: Day {mystery.day}, seed {mystery.seed}"


def briefing(mystery: Mystery) -> list[str]:
    """Return the paragraphs that introduce the mystery."""
    return [
        f"The job was to add {len(mystery.plan.features)} features to notekeeper, which already had a few "
        "features. "
        "The night used the course's scripted model.",
        all_cases()[mystery.day].harness,  # the selected case's text would reveal the kind of fault
        "That is how the harness should work. In this night, there was one fault in the harness or in its "
        "environment. The log contains everything that you need to find the fault.",
    ]


def rerun_verdict(solution: Solution, rerun: Night) -> str:
    if solution.is_fixed_in(rerun):
        return "The problem is fixed: this night went as well as the same night with no fault."
    return "The problem is still there. Read the log again, or try another repair."


def step_verdict(solution: Solution, step: int) -> str:
    """Return the feedback for the step that the learner chose.

    It starts with "Right" if that step is accepted.
    """
    first = f"Step {solution.step} is the first step that differs from the same night with no fault."
    if step == solution.step:
        return f"Right. {first}"
    if step in solution.fault_steps:
        return f"Right. The fault first appears at step {step}, and causes harm later. {first}"
    if step in solution.accepted_steps:
        return f"Right. For an event between steps {step} and {step + 1}, both numbers are accepted. {first}"
    if solution.trace <= step < solution.step:
        return f"Not quite. The fault is already there at step {step}, but has done no harm yet. {first}"
    return f"It is not step {step}. {first}"
