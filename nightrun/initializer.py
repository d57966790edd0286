"""The initializer: it runs once, and leaves what every later window will look for."""

import json
from collections.abc import Sequence
from pathlib import Path

from .core import git
from .core.target import FEATURES, INIT_SCRIPT
from .core.types import Feature
from .notes import append_note

CHECKLIST_FILE = "feature_list.json"
INIT_FILE = "init.sh"


def initialize(work: Path, features: Sequence[Feature] = FEATURES, script: str = INIT_SCRIPT) -> bool:
    """Write and commit `init.sh`, the checklist and the first note. False if that was already done."""
    if (work / CHECKLIST_FILE).exists():
        return False
    (work / INIT_FILE).write_text(script, encoding="utf-8")
    (work / INIT_FILE).chmod(0o755)
    entries = [{"id": f.id, "description": f.description, "passes": False} for f in features]
    (work / CHECKLIST_FILE).write_text(json.dumps(entries, indent=2) + "\n", encoding="utf-8")
    append_note(work, f"Set up with {len(entries)} features, none passing yet.")
    git.commit_all(work, "Add init.sh, the checklist and the notes")
    return True
