"""What a mystery says, in the same words on its page and in the terminal."""

from .cases import all_cases
from .drawing import Mystery, Solution
from .nights import Night

STEP_QUESTION = "At which step did the night first go wrong?"
STEP_ADVICE = (
    "Name the first step whose tool calls, claim, verdict or code would have been different without the "
    "fault, or that the fault delayed. Bad text in a context does not count until it changes one of these, "
    "and nor does trouble that is handled well. For something that happened between two steps, such as a "
    "rollback or a failed call to the model, name either step."
)
CAUSE_QUESTION = "What was the cause?"
REPAIR_QUESTION = "Which repair ends the loss?"


def title(mystery: Mystery) -> str:
    return f"Mystery night: Day {mystery.day}, seed {mystery.seed}"


def briefing(mystery: Mystery) -> list[str]:
    return [
        f"The job was to add {len(mystery.plan.features)} features to notekeeper, which already had a few. "
        "The model is the usual scripted one.",
        all_cases()[mystery.day].harness,  # the drawn case's own would announce the kind of fault
        "That is how it should work. One thing was wrong, in the harness or around it, and the log holds "
        "all that you need to find it.",
    ]


def rerun_verdict(solution: Solution, rerun: Night) -> str:
    if solution.ends_the_loss(rerun):
        return "The loss is gone: this night went as well as the same night with no fault."
    return "The loss is still there. Read the log again, or try another repair."


def step_verdict(solution: Solution, step: int) -> str:
    """Begins with "Right" if the answer is accepted."""
    first = f"Step {solution.step} is the first that goes differently from the same night with no fault."
    if step == solution.step:
        return f"Right. {first}"
    if step in solution.own_steps:
        return f"Right. The fault comes in at step {step}, and does its harm later. {first}"
    if step in solution.accepted_steps:
        return f"Right. What happens between steps {step} and {step + 1} counts under either number. {first}"
    if solution.trace <= step < solution.step:
        return f"Not quite. The fault is already there at step {step}, but has done no harm yet. {first}"
    return f"Not step {step}. {first}"
