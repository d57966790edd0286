"""Loads the marking guide that appears above a day's written answers, from the lab's `marking.toml`."""

import tomllib
from dataclasses import dataclass

from nightrun.core.types import HarnessError

from ...labs import Lab
from ..reading.written import question


@dataclass(frozen=True)
class Guide:
    question: str
    points: tuple[str, ...] = ()  # what earns each point
    model: str = ""


def guide_to(lab: Lab) -> Guide:
    path = lab.folder / "marking.toml"
    if not path.exists():
        return Guide(question(lab))
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8"))
        return Guide(question(lab), tuple(table["points"]), " ".join(table["model"].split()))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise HarnessError(f"{path} needs a list `points` and a string `model`: {error!r}.") from error
