"""A scripted model that starts more than it can finish. Like the usual one, it sees only its context.

It has two habits, which we invented:

1. A feature takes it two steps. It first writes an outline, which loads but does nothing. Once the
   context shows that it wrote the outline, it completes the feature.
2. With no assignment, it takes on the first five open features, and outlines all of them before it
   completes any.
"""

from harness.core.model import ASSIGNED, FINISHED, LISTED, scripted_model
from harness.core.target import BLUEPRINTS
from harness.core.types import WORK_ON, Action
from harness.loop.actions import render_action

AT_ONCE = 5


def overreaching_model(context: str) -> str:
    finished = FINISHED.findall(context)
    # The features that were open when the window began, so that finishing one does not bring in a sixth.
    taken_on = ASSIGNED.findall(context)[-1:] or LISTED.findall(context)[:AT_ONCE]
    in_hand = [feature for feature in taken_on if feature not in finished]
    if not in_hand:
        return scripted_model(context)
    for feature in in_hand:
        blueprint = BLUEPRINTS[feature]
        if f"write {blueprint.path}:" not in context:
            outline = f'"""{blueprint.feature.description}."""\n\n# To do: the routes.\n'
            return f"I will outline {feature}.\n{render_action(Action('write', blueprint.path, (outline,)))}"
    return scripted_model(f"{context}\n{WORK_ON} {in_hand[0]}")
