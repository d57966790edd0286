"""Renders a mystery as one HTML page: the log reader, the questions, and the result of each repair."""

from collections.abc import Callable
from pathlib import Path

from grader.translation import UNTRANSLATED, Translation
from nightrun.morning.reader import items, templates

from . import wording
from .drawing import Mystery, Solution


def render_page(
    mystery: Mystery,
    solution: Solution,
    on_rerun: Callable[[int], None] = lambda done: None,
    translation: Translation = UNTRANSLATED,
) -> str:
    """Run the night with each repair, and return the page. `on_rerun` gets the number of finished reruns.

    The logs and the auditor's results stay in English.
    """
    reruns = []
    for repair in mystery.repairs:
        rerun = mystery.night(repair)
        reruns.append(
            {
                "items": items(rerun.events),
                "morning": rerun.morning(),
                "cured": solution.is_fixed_in(rerun),
                "verdict": wording.rerun_verdict(solution, rerun, translation),
            }
        )
        on_rerun(len(reruns))
    last_step = solution.night.steps + 1  # a night may end at a step that never got its reply
    data = {
        "seed": mystery.seed,
        "items": items(solution.night.events),
        "morning": solution.night.morning(),
        "reruns": reruns,
        "step": solution.step,
        "accepted": solution.accepted_steps,
        "stepVerdicts": {
            step: wording.step_verdict(solution, step, translation) for step in range(1, last_step + 1)
        },
        "causeVerdicts": [wording.cause_verdict(mystery, each, translation) for each in mystery.causes],
        "repairVerdicts": [wording.repair_verdict(mystery, each, translation) for each in mystery.repairs],
        "cause": mystery.causes.index(mystery.fault),
        "repair": mystery.repairs.index(mystery.fault),
        "language": translation.language,
        "labels": wording.labels(translation),
    }
    template = templates(Path(__file__).parent).get_template("mystery.html.jinja")
    return template.render(
        title=wording.title(mystery, translation),
        mystery=mystery,
        last_step=last_step,
        briefing=wording.briefing(mystery, translation),
        translate=translation.translate,
        data=data,
    )
