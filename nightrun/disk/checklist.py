"""The checklist: a JSON list of features, in which only `passes` may change."""

import json
import re
import shutil
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..core import git
from ..core.types import HarnessError
from .notes import CHECKLIST_FILE

Entries = list[dict[str, Any]]

_show_once = lru_cache(maxsize=2)(git.show)  # safe to cache, because a commit never changes


class ChecklistError(HarnessError):
    """The checklist cannot be read, or something other than `passes` was changed."""


def read_checklist(work: Path) -> Entries:
    """Return the entries of the checklist file on disk, which the agent may have edited."""
    try:
        return _parse((work / CHECKLIST_FILE).read_bytes())
    except OSError as error:
        raise ChecklistError(f"{CHECKLIST_FILE} cannot be read: {error.strerror}.") from error


def committed_checklist(work: Path, commit: str = "HEAD") -> Entries:
    """Return the entries of the checklist in a commit. The default is the newest commit."""
    if commit == "HEAD":
        commit = git.head(work)
    show = _show_once if re.fullmatch("[0-9a-f]{40,}", commit) else git.show
    return _parse(show(work, CHECKLIST_FILE, commit).encode(errors="surrogateescape"))


def write_checklist(work: Path, entries: Entries) -> None:
    text = json.dumps(entries, indent=2, ensure_ascii=False) + "\n"
    path = work / CHECKLIST_FILE
    # The agent may have replaced the file with a folder or a link.
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.write_text(text, encoding="utf-8", errors="backslashreplace")


def require_same_requirements(before: Entries, after: Entries) -> None:
    """Raise ChecklistError if the two lists differ in anything other than `passes`."""
    if json.dumps(before) == json.dumps(after):  # the usual case, and much quicker on a long list
        return
    if len(before) != len(after):
        raise ChecklistError(f"The checklist had {len(before)} entries and now has {len(after)}.")
    for old, new in zip(before, after, strict=True):
        # Compared as JSON, because in Python 1 == 1.0 == True.
        was, now = (json.dumps({**entry, "passes": None}, sort_keys=True) for entry in (old, new))
        if was != now:
            raise ChecklistError(f"The entry for {old.get('id')} was changed; only `passes` may change.")


def _parse(content: bytes) -> Entries:
    try:
        entries = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ChecklistError(f"{CHECKLIST_FILE} is not valid JSON: {error}.") from error
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ChecklistError(f"{CHECKLIST_FILE} must be a JSON array of objects.")
    return entries
