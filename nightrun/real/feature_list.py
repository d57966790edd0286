"""Reads the user's `feature_list.json`, and updates its `passes` flags without changing its layout."""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, StrictInt, StrictStr, StringConstraints, ValidationError

from ..core import git
from ..core.types import ALL, NOTHING, Feature, HarnessError
from ..decoding import pasting_advice, read_text
from ..disk.checklist import Entries
from ..disk.notes import CHECKLIST_FILE
from .commits import commit_of, ignored_among

MOST_BYTES = 5_000_000
MOST_FEATURES = 5_000
DEEPEST = 50  # arrays and objects inside one another
# A check is one argument of the shell, and an id is one variable. Linux allows each 128 KiB.
_LONGEST = {"id": 200, "description": 100_000, "check": 100_000}  # bytes

_SHAPE = 'It must be a JSON array like [{"description": "...", "check": "...", "passes": false}].'
_WRAPPERS = ("features", "userStories")
_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,:]*")


class _Entry(BaseModel):
    id: StrictStr | StrictInt | None = None
    description: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    passes: bool | None = False
    check: str | None = None


class FeatureList:
    """The list in the user's checkout.

    It decides the requirements, and each `passes` in it is only a claim.
    """

    def __init__(self, repo: Path, on_branch: Entries | None = None, text: str | None = None) -> None:
        """Read the list, or `text`. An entry with no id gets its id in `on_branch`, or a new one."""
        path, on_branch = repo / CHECKLIST_FILE, on_branch or []
        if not path.exists():
            raise HarnessError(f"{repo} has no {CHECKLIST_FILE}. Run `nightrun init` to create one.")
        if text is None:
            text = read_text(path, MOST_BYTES)
        self.entries, wrapper = _parse(text, str(path), on_branch)  # with every key that the user wrote
        self.features = tuple(map(_feature_of, self.entries))
        self.claimed = {entry["id"] for entry in (*on_branch, *self.entries) if entry["passes"]}
        self._pieces = _split_at_flags(text, wrapper, self.entries)

    def with_flags(self, passing: Collection[str]) -> bytes:
        """Return the user's text, in their own layout, with ids added and exactly these features passing."""
        flags = ["true" if feature.id in passing else "false" for feature in self.features]
        text = "".join(piece + flag for piece, flag in zip(self._pieces, [*flags, ""], strict=True))
        return text.encode(errors="backslashreplace")


def read_features(repo: Path) -> tuple[Feature, ...]:
    return FeatureList(repo).features


def committed_entries(work: Path, commit: str = "HEAD", known: Entries | None = None) -> Entries:
    """Return the entries in a commit, or none if they cannot be read. Missing ids come from `known`."""
    try:
        return _parse(git.show(work, CHECKLIST_FILE, commit), CHECKLIST_FILE, known or ())[0]
    except HarnessError:
        return []  # it is not yet UTF-8, so it holds nothing that the user's copy does not


def require_committed_list(repo: Path) -> None:
    git.command(repo, "rev-parse", "--git-dir")  # a broken repository is reported as that
    if commit_of(repo, "HEAD") and git.command(repo, "ls-tree", "HEAD", CHECKLIST_FILE):
        return
    message = (
        f"{CHECKLIST_FILE} is not committed in {repo}. nightrun starts from your last commit, so commit the "
        "list and the files that its checks need."
    )
    if ignored_among(repo, [CHECKLIST_FILE]):
        message += f" Git ignores the list, so add it with `git add -f {CHECKLIST_FILE}`."
    raise HarnessError(message)


def parse_entries(text: str, where: str) -> Entries:
    """Return the entries in a list's text. `where` names the text in an error message."""
    return _parse(text, where, ())[0]


def _parse(text: str, where: str, known: Sequence[Mapping[str, Any]]) -> tuple[Entries, str | None]:
    if not text.strip():
        raise HarnessError(f"{where} is empty. {_SHAPE}")
    try:
        document = json.loads(text, strict=False)  # a real tab inside a string is no reason to stop
    except json.JSONDecodeError as error:
        advice = pasting_advice(text, error.lineno) or (
            "JSON allows no comments, and no comma before a closing bracket. If the file is incomplete, "
            "restore it from git."
        )
        raise HarnessError(
            f"{where} is not valid JSON, at line {error.lineno}, column {error.colno}: {error.msg}. {advice}"
        ) from error
    except RecursionError:
        raise _too_deep(where) from None
    except ValueError:  # Python refuses to convert thousands of digits
        raise HarnessError(
            f"{where} contains a number with thousands of digits. Put the number in quotes."
        ) from None
    _require_shallow(document, where)
    wrapper = _wrapper_in(document, where) if isinstance(document, dict) else None
    document = document if wrapper is None else document[wrapper]
    if not isinstance(document, list):
        raise HarnessError(f"{where} does not contain an array. {_SHAPE}")
    if not document:
        raise HarnessError(
            f"{where} is an empty list, so there is nothing to build. Add a feature to the array."
        )
    if len(document) > MOST_FEATURES:
        raise HarnessError(
            f"{where} has {len(document):,} features, and the limit is {MOST_FEATURES:,}. Move some "
            "features to another file, and add them back after the others are built."
        )
    entries = [_checked(entry, f"{where}, entry {number}") for number, entry in enumerate(document, 1)]
    _require_distinct(entries, where)
    return _numbered(entries, known), wrapper


def _require_shallow(document: object, where: str) -> None:
    level = [document]
    for _ in range(DEEPEST):
        level = [
            *(item for value in level if isinstance(value, list) for item in value),
            *(item for value in level if isinstance(value, dict) for item in value.values()),
        ]
    if any(isinstance(value, list | dict) for value in level):
        raise _too_deep(where)


def _too_deep(where: str) -> HarnessError:
    return HarnessError(f"{where} is nested too deeply: the limit is {DEEPEST} levels. {_SHAPE}")


def _wrapper_in(document: dict[str, Any], where: str) -> str:
    """Return the key under which an object holds the features."""
    named = [key for key in _WRAPPERS if isinstance(document.get(key), list)]
    keys = named or [key for key, value in document.items() if _holds_objects(value)]
    if not keys:
        raise HarnessError(f"{where} is an object that contains no array of features. {_SHAPE}")
    if len(keys) > 1:
        listed = " and ".join(f'"{key}"' for key in keys)
        raise HarnessError(
            f"{where} has several arrays that could be the features: {listed}. Put all the features in one "
            'array named "features".'
        )
    return keys[0]


def _holds_objects(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _feature_of(entry: Mapping[str, Any]) -> Feature:
    description, check = " ".join(entry["description"].split()), (entry.get("check") or "").strip()
    return Feature(entry["id"], description, entry["passes"], check)


def _checked(entry: object, where: str) -> dict[str, Any]:
    """Validate one entry and return it in a normal form. Raises HarnessError."""
    if not isinstance(entry, dict):
        raise HarnessError(f"{where} is not an object. {_SHAPE}")
    if inner := [key for key in _WRAPPERS if _holds_objects(entry.get(key)) and not entry.get("check")]:
        raise HarnessError(
            f'{where} is a group with its own "{inner[0]}" array. Groups are not supported, so put all the '
            "features in one array."
        )
    if entry.get("description") in (None, "") and isinstance(entry.get("title"), str):
        entry = entry | {"description": entry["title"]}
    try:
        valid = _Entry.model_validate(entry)
    except ValidationError as error:
        first = error.errors()[0]
        raise HarnessError(f'{where}, "{first["loc"][0]}": {first["msg"]}. {_SHAPE}') from error
    if "\0" in valid.description + (valid.check or "") + str(valid.id):
        raise HarnessError(
            f"{where} contains a NUL character, which is not allowed in a command or a commit message. "
            "Remove it."
        )
    for key, limit in _LONGEST.items():
        if (size := len(str(getattr(valid, key)).encode(errors="replace"))) > limit:
            raise HarnessError(f'{where}, "{key}": it has {size:,} bytes, and the limit is {limit:,}.')
    name = "" if valid.id is None else " ".join(str(valid.id).split())
    if name in (ALL, NOTHING):
        raise HarnessError(f'{where} has the id "{name}", which nightrun reserves. Choose another id.')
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
                f'"{entry["id"]}". Give each entry a different id, or remove the ids.'
            )


def _numbered(entries: Entries, known: Sequence[Mapping[str, Any]]) -> Entries:
    """Give an id to each entry that has none.

    Known ids are matched by description, so adding an entry does not change the ids of the other entries.
    """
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


def _split_at_flags(text: str, wrapper: str | None, entries: Entries) -> list[str]:
    """Return the text before the first flag, between the flags, and after the last one."""
    start = len(text) - len(text.lstrip())
    if wrapper is not None:
        start = _members(text, start)[wrapper][0]
    pieces, done = [""], 0
    for entry, (_, begin, end) in zip(entries, _values(text, start), strict=True):
        before, _, after = _prepared(text[begin:end], entry["id"]).partition("\0")
        pieces[-1] += text[done:begin] + before
        pieces.append(after)
        done = end
    pieces[-1] += text[done:]
    return pieces


def _prepared(entry: str, name: str) -> str:
    """Return an entry's text with its id, and with a NUL in place of its flag. New keys go first."""
    written = json.loads(entry, strict=False)
    values = {"passes": "\0"}
    if not str("" if written.get("id") is None else written["id"]).strip():
        values["id"] = json.dumps(name)
    if "\r\n" in (written.get("check") or ""):  # as it is run, so that anyone can run it
        values["check"] = json.dumps(written["check"].replace("\r\n", "\n"), ensure_ascii=False)
    gap = entry[1 : entry.index('"')]
    for key, value in values.items():
        if key in written:
            begin, end = _members(entry.replace("\0", "0"), 0)[key]
            entry = entry[:begin] + value + entry[end:]
        else:
            entry = f'{{{gap}"{key}": {value},{"" if gap else " "}{entry[1:]}'
    return entry


def _members(text: str, start: int) -> dict[str, tuple[int, int]]:
    """Return where each value begins and ends in the object that opens at `start`."""
    found = list(_values(text, start))
    return {key: (begin, end) for (key, _, _), (_, begin, end) in zip(found[::2], found[1::2], strict=True)}


def _values(text: str, start: int) -> Iterator[tuple[Any, int, int]]:
    """Yield each item, key or value inside the bracket at `start`, with where it begins and ends."""
    end = start + 1
    while (gap := _BETWEEN.match(text, end)) and text[gap.end()] not in "]}":
        value, end = _DECODER.raw_decode(text, gap.end())
        yield value, gap.end(), end
