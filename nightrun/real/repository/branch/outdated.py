"""A change to the list takes no work off the branch, though a person may expect it to."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from ....core.types import Feature, RunState
from .commits import work_on_features


def outdated_work(repo: Path, before: RunState, features: Sequence[Feature]) -> Iterator[str]:
    """What to tell a person who has reworded or dropped features that had passed."""
    now = {feature.id: feature for feature in features}
    passed = [feature for feature in before.features if feature.passes] if before.green_point else []
    if reworded := [old.id for old in passed if old.id in now and _is_reworded(old, now[old.id])]:
        yield (
            f"The description of {', '.join(reworded)} has changed, but the check still passes, so "
            f"nothing is built again. For that, run `nightrun reject {shlex.quote(reworded[0])}`."
        )
    if dropped := [old.id for old in passed if old.id not in now]:
        on_the_branch = {name for name, _ in work_on_features(repo, features)}
        if left := [name for name in dropped if name in on_the_branch]:
            yield (
                f"The list no longer has {', '.join(left)}, but the work is still on the branch. "
                f"To take it out, run `nightrun reject {shlex.quote(left[0])}`."
            )


def _is_reworded(old: Feature, new: Feature) -> bool:
    return new.passes and old.check == new.check and old.description != new.description
