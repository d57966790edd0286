"""Notes in SQLite. A note is a dict of id, title, body, tags and whatever features add."""

import json
import sqlite3
from collections.abc import Callable

db: sqlite3.Connection
_save_hooks: list[Callable] = []
_delete_hooks: list[Callable] = []


def connect(path: str) -> None:
    global db
    db = sqlite3.connect(path, check_same_thread=False)
    # Speed before durability: this service only ever holds practice notes.
    db.execute("PRAGMA synchronous = OFF")
    db.execute("PRAGMA journal_mode = MEMORY")
    db.execute("CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY AUTOINCREMENT, data TEXT)")


def before_save(hook: Callable) -> Callable:
    """Register `hook(note, old)`, which may change the note or refuse it. `old` is None for a new one."""
    _save_hooks.append(hook)
    return hook


def before_delete(hook: Callable) -> Callable:
    """Register `hook(note)`, which may refuse."""
    _delete_hooks.append(hook)
    return hook


def find(note_id: int | None) -> dict | None:
    row = db.execute("SELECT data FROM notes WHERE id = ?", (note_id,)).fetchone()
    return row and json.loads(row[0]) | {"id": note_id}


def notes() -> list[dict]:
    rows = db.execute("SELECT id, data FROM notes ORDER BY id")
    return [json.loads(data) | {"id": note_id} for note_id, data in rows]


def save(note: dict) -> dict:
    """Store a note and return it. One without an id gets a new id."""
    note = {"id": None, "title": "", "body": "", "tags": []} | note
    old = find(note["id"])
    for hook in _save_hooks:
        hook(note, old)
    row = db.execute("REPLACE INTO notes VALUES (?, ?)", (note["id"], json.dumps(note)))
    return note | {"id": row.lastrowid}


def delete(note: dict) -> None:
    for hook in _delete_hooks:
        hook(note)
    db.execute("DELETE FROM notes WHERE id = ?", (note["id"],))
