"""A whole night with injected faults: with no mechanism, with all eight, and with each taken out."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness.audit import Audit, audit
from harness.launch import launch
from harness.night import HARNESS, whole_night
from harness.slots import MECHANISMS


def night(home: Path, without: Sequence[str] = ()) -> Audit:
    launch(whole_night(home, HARNESS.without(*without)))
    return audit(home)


RUNS = {
    "without": partial(night, without=MECHANISMS),
    "with": partial(night, without=()),
    **{f"no-{name}": partial(night, without=(name,)) for name in MECHANISMS},
}
