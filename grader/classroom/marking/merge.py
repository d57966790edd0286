"""Merges the markers' sheets into the stored marks."""

from collections.abc import Sequence
from pathlib import Path

from nightrun.core.types import HarnessError

from ..grades import Owners
from ..marks import Edit, Field, Mark, normalise_spaces
from .sheet import FILE, read_sheet


def merge(
    stored: Sequence[Edit], sheets: Sequence[Path], owners: Owners, out: Path, encoding: str | None = None
) -> tuple[list[Edit], list[str]]:
    """Return the stored edits plus the sheets' new edits, and notices. Raises HarnessError on a conflict."""
    known = {_identity(edit) for edit in stored}
    places: dict[Edit, str] = {}  # the file and row of each new edit
    notices = []
    for path in sorted(set(sheets)):
        is_own = path.resolve() == (out / FILE).resolve()
        edits, remarks = read_sheet(path, stored, owners, is_own, encoding)
        notices += remarks
        for edit, line in edits:
            if _identity(edit) not in known:
                known.add(_identity(edit))
                places[edit] = f"{path}, row {line}"
    merged = [*stored, *places]
    before, conflicts = owners.marks(stored), []
    for (student, day), mark in sorted(owners.marks(merged).items()):
        earlier = before.get((student, day), Mark())
        for field in Field:
            current = mark.current(field)
            if not (new := [edit for edit in current if edit in places]):
                continue
            whose = f"{student}, Day {day}"
            if mark.has_conflict(field):
                given = (f"{_shown(field, x.value)} ({places.get(x, 'merged earlier')})" for x in current)
                conflicts.append(f"{whose} has {' and '.join(given)}.")
            elif (old := earlier.value(field)) and normalise_spaces(old) != normalise_spaces(
                mark.value(field)
            ):
                change = f"{_shown(field, old)} replaced by {_shown(field, mark.value(field))}"
                notices.append(f"{whose}: {change} ({places[new[0]]}).")
    if conflicts:
        advice = (
            "These marks conflict, so nothing was changed. Edit the rows so that they agree, and run "
            "the command again. "
            f"To replace a mark that was merged earlier, change it in {out / FILE} or on the class page."
        )
        raise HarnessError("\n".join([*conflicts, advice]))
    if places:
        answers = len({(edit.student, edit.day) for edit in places})
        noun = "written answer" if answers == 1 else "written answers"
        notices.append(f"Merged the marks for {answers} {noun}.")
    elif sheets:
        notices.append("The sheets contain no new marks.")
    return merged, notices


def _identity(edit: Edit) -> tuple[str, int, str, str]:
    return edit.student, edit.day, edit.origin, edit.id


def _shown(field: Field, value: str) -> str:
    if field is Field.POINTS:
        return {"": "no points", "1": "1 point"}.get(value, f"{value} points")
    return f"the comment “{normalise_spaces(value)[:80]}”" if value else "no comment"
