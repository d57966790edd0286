"""Where a night parts from the same night without its fault."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from nightrun.morning.timeline import with_steps

from .nights import Night

# What was done and decided. A context is left out: bad text there is harmless until the model acts on it.
_CONDUCT = {"step": ("actions", "feature", "verdict", "code"), "fault": ("error",), "wait": ("seconds",)}
_TRACES = _CONDUCT | {
    "step": (*_CONDUCT["step"], "context", "observation"),
    "intervention": ("action",),
    "refusal": ("action",),
}
_BETWEEN_STEPS = ("intervention", "fault", "wait")  # logged with the number of the step before


def first_wrong_step(night: Night, sound: Night) -> int:
    return _first_difference(night, sound, _CONDUCT)


def first_trace(night: Night, sound: Night) -> int:
    """The first step at which the fault can be seen, which may be before it does harm."""
    return _first_difference(night, sound, _TRACES)


def acts_before(night: Night, step: int) -> bool:
    """Whether the log has something between this step and the last, under the number of the last."""
    return any(event["kind"] in _BETWEEN_STEPS and event["step"] == step - 1 for event in night.log)


def _first_difference(night: Night, sound: Night, keys: Mapping[str, Collection[str]]) -> int:
    ours, theirs = _by_step(night, keys), _by_step(sound, keys)
    differing = [step for step in ours.keys() | theirs.keys() if ours[step] != theirs[step]]
    if not differing:
        raise ValueError("The fault changed nothing in this night.")
    return min(differing)


def _by_step(night: Night, keys: Mapping[str, Collection[str]]) -> dict[int, list[object]]:
    told: dict[int, list[object]] = defaultdict(list)
    for step, event in with_steps(night.events):
        affected = step + 1 if event["kind"] == "intervention" else step
        told[affected] += [event.get(key) for key in keys.get(event["kind"], ())]
    return told
