"""The initializer: it runs once, and leaves what every later window will look for."""

import json
from collections.abc import Sequence
from pathlib import Path

from .core import git
from .core.target import FEATURES, INIT_SCRIPT
from .core.types import Feature
from .notes import append_note
from .state import write_atomically

CHECKLIST_FILE = "feature_list.json"
INIT_FILE = "init.sh"


def initialize(work: Path, features: Sequence[Feature] = FEATURES, script: str = INIT_SCRIPT) -> bool:
    """Write and commit `init.sh`, the checklist and the first note. False if that was already done."""
    if (work / CHECKLIST_FILE).exists():
        return False
    if not (work / INIT_FILE).exists():  # a project's own script knows better than ours
        write_atomically(work / INIT_FILE, script)
        (work / INIT_FILE).chmod(0o755)
    entries = [
        {"id": f.id, "description": f.description, "passes": False} | ({"check": f.check} if f.check else {})
        for f in features
    ]
    append_note(work, f"Set up with {len(entries)} features, none passing yet.")
    # Written last, because its presence is the sign that the rest is there.
    write_atomically(work / CHECKLIST_FILE, json.dumps(entries, indent=2) + "\n")
    git.commit_all(work, "Add init.sh, the checklist and the notes")
    return True
