"""Reads a versioned JSON file that an earlier run wrote to the results folder."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from nightrun.core.types import HarnessError

T = TypeVar("T")


def read_record(
    path: Path, kind: str, version: int, take: Callable[[Any], T], remedy: str = "delete that file"
) -> T | None:
    """Read the file, and return what `take` extracts from it. Return None if there is no file.

    Raises HarnessError if the file is damaged or comes from a newer version.
    """
    advice = "Nothing was changed. Use another folder for --out"
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != kind:
            raise ValueError(record["format"])
        if record["version"] > version:
            raise HarnessError(f"{path} was written by a newer version of the course. {advice}, or upgrade.")
        return take(record)
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise HarnessError(
            f"{path} is damaged, or the course did not write it. {advice}, or {remedy}."
        ) from error
