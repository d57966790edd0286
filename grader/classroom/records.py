"""Reading a versioned JSON file that an earlier run left in the results."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from nightrun.core.types import HarnessError

T = TypeVar("T")


def read_record(
    path: Path, kind: str, version: int, take: Callable[[Any], T], remedy: str = "remove it"
) -> T | None:
    """Return what `take` finds in it, or None if there is no file. A damaged or newer one raises."""
    advice = "Nothing was changed. Give another --out"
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
        raise HarnessError(f"{path} is damaged, or is not the course's. {advice}, or {remedy}.") from error
