"""Loads the marking guide that appears above a day's written answers, from the lab's `marking.toml`."""

import tomllib
from dataclasses import dataclass

from nightrun.core.types import HarnessError

from ...labs import Lab
from ...translation import UNTRANSLATED, Translation
from ..reading.written import question


@dataclass(frozen=True)
class Guide:
    question: str
    points: tuple[str, ...] = ()  # what earns each point
    model: str = ""


def guide_to(lab: Lab, translation: Translation = UNTRANSLATED) -> Guide:
    """Return the lab's written question and its marking guide, in the translation's language."""
    asked, translate = question(lab, translation), translation.translate
    path = lab.folder / "marking.toml"
    if not path.exists():
        return Guide(asked)
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8"))
        model = " ".join(translate(table["model"]).split())
        return Guide(asked, tuple(map(translate, table["points"])), model)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise HarnessError(f"{path} needs a list `points` and a string `model`: {error!r}.") from error
