"""The texts of a mystery, which its page and the terminal share."""

from grader.translation import UNTRANSLATED, Translation

from .cases import Fault, all_cases
from .drawing import Mystery, Solution
from .nights import Night


def title(mystery: Mystery, translation: Translation = UNTRANSLATED) -> str:
    words = translation.translate("Mystery night: Day {day}, seed {seed}")
    return words.format(day=mystery.day, seed=mystery.seed)


def briefing(mystery: Mystery, translation: Translation = UNTRANSLATED) -> list[str]:
    """Return the paragraphs that introduce the mystery."""
    translate = translation.translate
    return [
        translate(
            "The job was to add {count} features to notekeeper, which already had a few features. "
            "The night used the course's scripted model."
        ).format(count=len(mystery.plan.features)),
        # This is the day's own text. The selected case's text would reveal the kind of fault.
        translate(all_cases()[mystery.day].harness),
        translate(
            "That is how the harness should work. In this night, there was one fault in the harness or in "
            "its environment. The log contains everything that you need to find the fault."
        ),
    ]


def labels(translation: Translation = UNTRANSLATED) -> dict[str, str]:
    """Return the texts that are the same in every mystery, by name."""
    translate = translation.translate
    return {
        "step_question": translate("At which step did the night first go wrong?"),
        "step_advice": translate(
            "Name the first step that the fault changed or delayed. A step is changed if its tool calls, "
            "claim, verdict or code would be different without the fault. Wrong text in a context does not "
            "count until it changes a step. A problem that the harness handles well does not count either. "
            "If something happened between two steps, such as a rollback or a failed call to the model, you "
            "may name either step."
        ),
        "cause_question": translate("What was the cause?"),
        "repair_question": translate("Which repair fixes the problem?"),
        "step": translate("The step"),
        "cause": translate("The cause"),
        "repair": translate("The repair"),
        "before": translate("Before"),
        "after": translate("After"),
    }


def rerun_verdict(solution: Solution, rerun: Night, translation: Translation = UNTRANSLATED) -> str:
    translate = translation.translate
    if solution.is_fixed_in(rerun):
        return translate("The problem is fixed: this night went as well as the same night with no fault.")
    return translate("The problem is still there. Read the log again, or try another repair.")


def step_verdict(solution: Solution, step: int, translation: Translation = UNTRANSLATED) -> str:
    """Return the feedback for the step that the learner chose.

    In English, it starts with "Right" if that step is accepted.
    """
    translate = translation.translate
    if step == solution.step:
        verdict = translate("Right. {explanation}")
    elif step in solution.fault_steps:
        verdict = translate(
            "Right. The fault first appears at step {step}, and causes harm later. {explanation}"
        )
    elif step in solution.accepted_steps:
        verdict = translate(
            "Right. For an event between steps {step} and {next}, both numbers are accepted. {explanation}"
        )
    elif solution.trace <= step < solution.step:
        verdict = translate(
            "Not quite. The fault is already there at step {step}, but has done no harm yet. {explanation}"
        )
    else:
        verdict = translate("It is not step {step}. {explanation}")
    first = translate("Step {step} is the first step that differs from the same night with no fault.")
    return verdict.format(step=step, next=step + 1, explanation=first.format(step=solution.step))


def cause_verdict(mystery: Mystery, chosen: Fault, translation: Translation = UNTRANSLATED) -> str:
    """Return the feedback for the cause that the learner chose."""
    return _option_verdict(chosen is mystery.fault, mystery.fault.cause, translation)


def repair_verdict(mystery: Mystery, chosen: Fault, translation: Translation = UNTRANSLATED) -> str:
    """Return the feedback for the repair that the learner chose."""
    return _option_verdict(chosen is mystery.fault, mystery.fault.repair, translation)


def _option_verdict(is_right: bool, right_option: str, translation: Translation) -> str:
    translate = translation.translate
    verdict = (
        translate("Right. {explanation}") if is_right else translate("The right answer is: {explanation}")
    )
    return verdict.format(explanation=translate(right_option))
