"""Reads the site's own TOML files."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from nightrun.core.types import HarnessError

T = TypeVar("T")


def read_toml(path: Path, shape: type[T]) -> T:
    """Read a TOML file, and check that its content has the type `shape`."""
    try:
        return TypeAdapter(shape).validate_python(tomllib.loads(path.read_text(encoding="utf-8")))
    except ValueError as error:
        raise HarnessError(
            f"Cannot read {path}: {error}\nSee the comment at its top for the format."
        ) from error
