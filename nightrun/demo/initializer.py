"""notekeeper's initializer: it runs once, and writes the files that every later window needs."""

from collections.abc import Sequence
from pathlib import Path

from ..core.target import FEATURES, INIT_SCRIPT
from ..core.types import Feature
from ..mechanisms.init import set_up_once


def initialize(work: Path, features: Sequence[Feature] = FEATURES, script: str = INIT_SCRIPT) -> bool:
    """Write and commit `init.sh`, the checklist and the first note. Return False if already done."""
    return set_up_once(work, features, script)
