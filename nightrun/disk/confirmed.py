"""Which passes are known to hold in a fresh clone of a real run's green point.

A flag in the state says less: that the check passed on some commit, perhaps in a checkout that had been used
before. The record names one commit and is void for any other, so a kill can only make it say too little.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from ..core.types import RunState
from .writing import write_atomically

CONFIRMED_FILE = "confirmed.json"
VERSION = 1
AWAITED = "Its check passed, and has yet to be confirmed in a fresh clone of the newest commit."


def write_confirmed(home: Path, commit: str, ids: Iterable[str]) -> None:
    document = {"version": VERSION, "commit": commit, "features": sorted(ids)}
    write_atomically(home / CONFIRMED_FILE, json.dumps(document))


def unconfirmed(home: Path, state: RunState) -> set[str]:
    """The features that pass by the state, and must not be shown as verified."""
    passing = {feature.id for feature in state.features if feature.passes}
    try:
        document = json.loads((home / CONFIRMED_FILE).read_bytes())
        current = (document["version"], document["commit"]) == (VERSION, state.green_point)
        return passing - set(document["features"] if current else ())
    except FileNotFoundError:  # a demo, or a run of a release that tried every check at every claim
        return set()
    except (OSError, ValueError, KeyError, TypeError):  # the next run writes it anew
        return passing
