"""Refuse an oversized note."""

from notekeeper import store
from notekeeper.app import Refusal

LIMIT = 10_000


@store.before_save
def limit_size(note: dict, old: dict | None) -> None:
    if len(note["body"]) > LIMIT:
        raise Refusal(413, f"a note holds at most {LIMIT} characters")
