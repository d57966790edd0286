"""The user's `feature_list.json`, read as people save it and put in the form that the checklist needs."""

import itertools
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, StrictInt, StrictStr, StringConstraints, ValidationError

from ...core.types import ALL, NOTHING, Feature, HarnessError
from ...decoding import read_text
from ...disk.checklist import Entries
from ...disk.notes import CHECKLIST_FILE
from .list_text import ListText

_SHAPE = 'It must be a JSON array like [{"description": "...", "check": "...", "passes": false}].'
_WRAPPERS = ("features", "userStories")


class _Entry(BaseModel):
    id: StrictStr | StrictInt | None = None
    description: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    passes: bool | None = False
    check: str | None = None


def read_features(repo: Path) -> tuple[Feature, ...]:
    """The features as the user's checkout lists them. Here `passes` is only a claim."""
    return features_of(read_entries(repo))


def read_entries(repo: Path, known: Entries | None = None) -> Entries:
    """The list with every key kept. An entry with no id gets its id from `known`, or a new one."""
    return read_list(repo, known)[0]


def read_list(repo: Path, known: Entries | None = None) -> tuple[Entries, ListText]:
    """The same, with the text in which to write their flags."""
    path = repo / CHECKLIST_FILE
    if not path.exists():
        raise HarnessError(f"{repo} has no {CHECKLIST_FILE}. `nightrun init` writes one to start from.")
    text = read_text(path)
    entries, wrapper = _parse(text, str(path), known or [])
    return entries, ListText(text, wrapper, entries)


def parse_entries(text: str, where: str, known: Sequence[Mapping[str, Any]] = ()) -> Entries:
    return _parse(text, where, known)[0]


def _parse(text: str, where: str, known: Sequence[Mapping[str, Any]]) -> tuple[Entries, str | None]:
    if not text.strip():
        raise HarnessError(f"{where} is empty. {_SHAPE}")
    try:
        document = json.loads(text, strict=False)  # a real tab inside a string is no reason to stop
    except json.JSONDecodeError as error:
        raise HarnessError(
            f"{where} is not valid JSON, at line {error.lineno}, column {error.colno}: {error.msg}. "
            "JSON allows no comments, and no comma before a closing bracket. If it is torn, restore it."
        ) from error
    except RecursionError:
        raise HarnessError(f"{where} is nested too deeply. {_SHAPE}") from None
    wrapper = _wrapper_in(document, where) if isinstance(document, dict) else None
    document = document if wrapper is None else document[wrapper]
    if not isinstance(document, list):
        raise HarnessError(f"{where} does not hold an array. {_SHAPE}")
    if not document:
        raise HarnessError(
            f"{where} is an empty list, so there is nothing to build. Add a feature to the array."
        )
    entries = [_checked(entry, f"{where}, entry {number}") for number, entry in enumerate(document, 1)]
    _require_distinct(entries, where)
    return _numbered(entries, known), wrapper


def _wrapper_in(document: dict[str, Any], where: str) -> str:
    """The key under which an object holds the features."""
    named = [key for key in _WRAPPERS if isinstance(document.get(key), list)]
    keys = named or [key for key, value in document.items() if _holds_objects(value)]
    if not keys:
        raise HarnessError(f"{where} is an object that holds no array of features. {_SHAPE}")
    if len(keys) > 1:
        listed = " and ".join(f'"{key}"' for key in keys)
        raise HarnessError(
            f'{where} has several arrays that could be the features: {listed}. Put them in one, "features".'
        )
    return keys[0]


def _holds_objects(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def features_of(entries: Entries) -> tuple[Feature, ...]:
    return tuple(
        Feature(e["id"], " ".join(e["description"].split()), e["passes"], (e.get("check") or "").strip())
        for e in entries
    )


def _checked(entry: object, where: str) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise HarnessError(f"{where} is not an object. {_SHAPE}")
    if inner := [key for key in _WRAPPERS if _holds_objects(entry.get(key)) and not entry.get("check")]:
        raise HarnessError(f'{where} is a group, with "{inner[0]}" of its own. Put them all in one array.')
    if entry.get("description") in (None, "") and isinstance(entry.get("title"), str):
        entry = entry | {"description": entry["title"]}
    try:
        valid = _Entry.model_validate(entry)
    except ValidationError as error:
        first = error.errors()[0]
        raise HarnessError(f'{where}, "{first["loc"][0]}": {first["msg"]}. {_SHAPE}') from error
    if "\0" in valid.description + (valid.check or "") + str(valid.id):
        raise HarnessError(f"{where} holds a NUL character, which no command or commit can. Remove it.")
    name = "" if valid.id is None else " ".join(str(valid.id).split())
    if name in (ALL, NOTHING):
        raise HarnessError(f'{where} has the id "{name}", which nightrun reserves. Choose another.')
    checked: dict[str, Any] = {"id": name} | entry | {"id": name, "passes": bool(valid.passes)}
    if valid.check:  # a script pasted on Windows would give the shell a stray character on each line
        checked["check"] = valid.check.replace("\r\n", "\n")
    return checked


def _require_distinct(entries: Entries, where: str) -> None:
    seen: dict[str, int] = {}
    for number, entry in enumerate(entries, 1):
        if entry["id"] and seen.setdefault(entry["id"], number) != number:
            raise HarnessError(
                f"{where} has a duplicate id: entries {seen[entry['id']]} and {number} are both "
                f'"{entry["id"]}". Give each its own id, or leave the ids out.'
            )


def _numbered(entries: Entries, known: Sequence[Mapping[str, Any]]) -> Entries:
    """Ids follow descriptions, so a feature put in at the top does not rename those below it."""
    given = {entry["id"] for entry in entries}
    earlier: defaultdict[str, list[str]] = defaultdict(list)
    for old in known:
        if old["id"] not in given:
            earlier[old["description"]].append(old["id"])
    taken = given | {old["id"] for old in known}
    fresh = (name for number in itertools.count(1) if (name := f"F{number:02}") not in taken)
    for entry in entries:
        if not entry["id"]:
            names = earlier[entry["description"]]
            entry["id"] = names.pop(0) if names else next(fresh)
    return entries
