"""Reading the site's own TOML files."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from nightrun.core.types import HarnessError

T = TypeVar("T")


def read_toml(path: Path, shape: type[T]) -> T:
    try:
        return TypeAdapter(shape).validate_python(tomllib.loads(path.read_text(encoding="utf-8")))
    except ValueError as error:
        raise HarnessError(f"Cannot read {path}: {error}\nThe comment at its top gives its form.") from error
