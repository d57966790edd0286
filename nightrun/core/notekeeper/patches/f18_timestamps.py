"""Date each note and its last change."""

from datetime import UTC, datetime

from notekeeper import store


@store.before_save
def stamp(note: dict, old: dict | None) -> None:
    note["updated"] = datetime.now(UTC).isoformat(timespec="microseconds")
    note.setdefault("created", note["updated"])
