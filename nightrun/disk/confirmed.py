"""The record of confirmed features: they passed in a fresh clone, and are on a real run's branch.

A flag in the state is weaker evidence. It says only that the check passed on some commit, perhaps in a
checkout that had been used before. The record is written after the branch moves. So if the run is killed,
the record may list too few features.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from ..core.types import RunState
from .state import STATE_FILE
from .writing import write_atomically

CONFIRMED_FILE = "confirmed.json"
VERSION = 2
AWAITED = "Its check passed, but the pass is not yet confirmed in a fresh clone of the newest commit."


def write_confirmed(home: Path, commit: str, ids: Iterable[str]) -> None:
    document = {"version": VERSION, "commit": commit, "features": sorted(ids)}
    write_atomically(home / CONFIRMED_FILE, json.dumps(document))


def unconfirmed(home: Path, state: RunState) -> set[str]:
    """Return the features that pass in the state but are not confirmed. Do not show them as verified."""
    passing = {feature.id for feature in state.features if feature.passes}
    path = (home / STATE_FILE).resolve().with_name(CONFIRMED_FILE)  # `home` may be the folder of links
    try:
        document = json.loads(path.read_bytes())
        version, commit = document["version"], document["commit"]
        # With version 1, the branch moved without waiting for a fresh clone.
        applies = version == VERSION or (version == 1 and commit == state.green_point)
        return passing - set(document["features"] if applies else ())
    except FileNotFoundError:  # a demo, or a run of a release that tried every check at every claim
        return set()
    except (OSError, ValueError, KeyError, TypeError):  # the next run writes the file again
        return passing
