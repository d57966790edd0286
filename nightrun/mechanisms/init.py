"""The init slot, which adds the start-up report to each opening, and the setup that runs only once."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..core import git
from ..core.types import Feature
from ..disk.notes import CHECKLIST_FILE, INIT_FILE, append_note
from ..disk.writing import write_atomically
from ..loop.run import Run
from ..shift import start_shift
from ..tools.workplace import Workplace


def start_up(run: Run) -> str:
    return start_shift(Workplace(run))


def set_up_once(work: Path, features: Sequence[Feature], script: str) -> bool:
    """Write and commit `init.sh`, the checklist and the first note. Return False if already done."""
    if (work / CHECKLIST_FILE).exists():
        return False
    if not (work / INIT_FILE).exists():  # keep the project's own script
        write_atomically(work / INIT_FILE, script)
        (work / INIT_FILE).chmod(0o755)
    entries = [
        {"id": f.id, "description": f.description, "passes": False} | ({"check": f.check} if f.check else {})
        for f in features
    ]
    append_note(work, f"Set up with {len(entries)} features, none passing yet.")
    # Write the checklist last, because its existence shows that the other files were written.
    write_atomically(work / CHECKLIST_FILE, json.dumps(entries, indent=2) + "\n")
    git.commit_all(work, "Add init.sh, the checklist and the notes")
    return True
