"""The state on disk. It is written atomically, and read only if it is complete and nightrun wrote it."""

import json
import reprlib
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from ..core.types import Feature, HarnessError, Outcome, RunState
from .writing import write_atomically

STATE_FILE = "state.json"
LOCK_FILE = "run.lock"
FORMAT = "nightrun-state"
VERSION = 1

T = TypeVar("T")


class StateError(HarnessError):
    """The state cannot be read. That is never the same as "no progress yet"."""


def save_state(home: Path, state: RunState) -> None:
    features = [vars(feature) for feature in state.features]  # `asdict` copies every value, which is slow
    document = {"format": FORMAT, "version": VERSION, **vars(state), "features": features}
    write_atomically(home / STATE_FILE, json.dumps(document, indent=1))


def load_state(home: Path) -> RunState:
    """Read the run's state. Raise StateError if it is missing, torn, too new or from another program."""
    path = home / STATE_FILE
    advice = "Nothing was changed. Restore the file, or move it out of the folder to start again."
    try:
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise StateError(f"{path} was not written by nightrun. {advice}")
        if _typed(document["version"], int) > VERSION:
            raise StateError(
                f"{path} has format version {document['version']}, and this nightrun reads up to "
                f"{VERSION}. Nothing was changed. Upgrade nightrun."
            )
        return _decode(document)
    except OSError as error:
        raise StateError(f"{path} cannot be read: {error.strerror}. {advice}") from error
    except KeyError as error:
        raise StateError(f"{path} is torn or damaged (it has no {error}). {advice}") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise StateError(f"{path} is torn or damaged ({error}). {advice}") from error


def lock_folder(home: Path) -> FileLock:
    """Lock the folder against other runs. The operating system releases the lock if this process dies."""
    lock = FileLock(home / LOCK_FILE)
    try:
        lock.acquire(timeout=0.1)  # `nightrun status` holds it for an instant
    except Timeout:
        raise HarnessError(f"Another run is working in {home}. Wait for it, or stop it first.") from None
    return lock


def _decode(document: dict[str, Any]) -> RunState:
    return RunState(
        task=_typed(document["task"], str),
        features=tuple(_feature(_typed(entry, dict)) for entry in _typed(document["features"], list)),
        windows=_typed(document["windows"], int),
        steps=_typed(document["steps"], int),
        green_point=_typed(document["green_point"], str),
        last_progress=_typed(document["last_progress"], int),
        edits=_table(document["edits"], int),
        failures={name: _reasons(reasons) for name, reasons in _table(document["failures"], list).items()},
        set_aside=_table(document["set_aside"], str),
        outcome=None if document["outcome"] is None else Outcome(document["outcome"]),
    )


def _feature(entry: dict[str, Any]) -> Feature:
    return Feature(
        id=_typed(entry["id"], str),
        description=_typed(entry["description"], str),
        passes=_typed(entry["passes"], bool),  # the string "false" would count as a pass
        check=_typed(entry["check"], str),
    )


def _reasons(reasons: list[object]) -> tuple[str, ...]:
    if not reasons:
        raise ValueError("a failure has no reason")
    return tuple(_typed(reason, str) for reason in reasons)


def _table(value: object, kind: type[T]) -> dict[str, T]:
    return {name: _typed(entry, kind) for name, entry in _typed(value, dict).items()}


def _typed(value: object, kind: type[T]) -> T:
    if type(value) is not kind:  # `isinstance` would accept True as an int
        raise TypeError(f"{reprlib.repr(value)} is not of type {kind.__name__}")
    return value
