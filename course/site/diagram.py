"""Draws the diagram of the harness as it is at the end of a given day."""

from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup
from pydantic import BaseModel, ConfigDict

from grader.labs import Lab

from .draft import Draft
from .frames import Control, Frames
from .settings import read_toml


class Part(BaseModel):
    """Describes one box in the diagram. site/harness.toml lists the boxes."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    at: str  # an operation of the loop, or "loop", "around" or "beside"
    name: str
    does: str
    default: str = ""  # what happens there until the part exists


class Diagram:
    """Draws the parts of `labs` that the TOML file `parts_file` lists."""

    def __init__(self, draft: Draft, labs: Sequence[Lab], parts_file: Path) -> None:
        self._draft = draft
        self._labs = labs
        parts = read_toml(parts_file, dict[str, list[Part]])
        self._parts = [
            (lab.day, part)
            for lab in labs
            for part in parts.get(lab.slug, [Part(at="beside", name=lab.function, does=lab.title)])
        ]

    def on(self, lab: Lab) -> Markup:
        """Return the diagram for the end of this lab's day."""
        return self._draft.render("diagram", today=lab.day, parts=self._parts)

    def day_by_day(self) -> Frames:
        """Return the diagrams of all the days, with a slider that chooses the day."""
        days = Control(kind="slider", label="day", values=[str(lab.day) for lab in self._labs])
        return Frames.pack("widget", [days], {(at,): str(self.on(lab)) for at, lab in enumerate(self._labs)})
