"""Refuse a blank title."""

from notekeeper import store
from notekeeper.app import Refusal


@store.before_save
def require_title(note: dict, old: dict | None) -> None:
    if not note["title"].strip():
        raise Refusal(422, "a note needs a title")
