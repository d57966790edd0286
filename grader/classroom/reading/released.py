"""Reads the texts of earlier releases that can still appear in submissions and gradebooks."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def released_texts() -> dict[str, Any]:
    """Return the contents of released.toml."""
    return tomllib.loads(Path(__file__).with_name("released.toml").read_text(encoding="utf-8"))
