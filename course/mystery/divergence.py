"""Finds the first step at which a night differs from the same night without its fault."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from nightrun.morning.timeline import with_steps

from .nights import Night

# The event keys for actions and decisions. Contexts are left out: bad text is harmless until it is acted on.
_BEHAVIOUR_KEYS = {
    "step": ("actions", "feature", "verdict", "code"),
    "fault": ("error",),
    "wait": ("seconds",),
}
_VISIBLE_KEYS = _BEHAVIOUR_KEYS | {
    "step": (*_BEHAVIOUR_KEYS["step"], "context", "observation"),
    "intervention": ("action",),
    "refusal": ("action",),
}
_BETWEEN_STEPS = ("intervention", "fault", "wait")  # logged with the number of the step before


def first_wrong_step(night: Night, fault_free: Night) -> int:
    """Return the first step at which the fault changes an action or a decision."""
    return _first_difference(night, fault_free, _BEHAVIOUR_KEYS)


def first_visible_step(night: Night, fault_free: Night) -> int:
    """Return the first step at which the fault is visible in the log. This may be before it does harm."""
    return _first_difference(night, fault_free, _VISIBLE_KEYS)


def has_event_before(night: Night, step: int) -> bool:
    """Return whether an intervention, a fault or a wait happened between the previous step and this step."""
    return any(event["kind"] in _BETWEEN_STEPS and event["step"] == step - 1 for event in night.log)


def _first_difference(night: Night, fault_free: Night, keys: Mapping[str, Collection[str]]) -> int:
    ours, theirs = _by_step(night, keys), _by_step(fault_free, keys)
    differing = [step for step in ours.keys() | theirs.keys() if ours[step] != theirs[step]]
    if not differing:
        raise ValueError("The fault changed nothing in this night.")
    return min(differing)


def _by_step(night: Night, keys: Mapping[str, Collection[str]]) -> dict[int, list[object]]:
    values: dict[int, list[object]] = defaultdict(list)
    for step, event in with_steps(night.events):
        affected = step + 1 if event["kind"] == "intervention" else step
        values[affected] += [event.get(key) for key in keys.get(event["kind"], ())]
    return values
