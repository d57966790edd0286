"""Stores a widget so that it works without a kernel. A frame is its HTML at one setting of its controls."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

# Tags end a line too: a row of forty chips has no newline, and changes by one chip.
_LINE_END = re.compile(r"(?<=\n)|(?<=>)(?=<)")


class Control(BaseModel):
    """Describes one control of a widget, with all the values that it can have."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["slider", "choice", "switch"]
    label: str
    values: list[str]
    start: int = 0  # the position in `values` at which the page opens


class Frames(BaseModel):
    """Stores a widget's controls and frames. Frames share most of their lines, so each line is stored once.

    A frame's key is its controls' positions, as in "1,12". Its value alternates the index of a
    line in `lines` and the number of lines to take from there.
    """

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    kind: Literal["replay", "widget", "samples"]  # samples: only some of a widget's settings
    controls: list[Control]
    lines: list[str]
    frames: dict[str, list[int]]

    @classmethod
    def pack(
        cls,
        kind: Literal["replay", "widget", "samples"],
        controls: Sequence[Control],
        shown: Mapping[tuple[int, ...], str],
    ) -> Self:
        """Pack `shown`, which maps the positions of the controls to the HTML for those positions."""
        index: dict[str, int] = {}
        frames = {}
        for positions, html in shown.items():
            spans: list[int] = []
            for line in _LINE_END.split(html):
                at = index.setdefault(line, len(index))
                if spans and spans[-2] + spans[-1] == at:
                    spans[-1] += 1
                else:
                    spans += [at, 1]
            frames[_key(positions)] = spans
        return cls(kind=kind, controls=list(controls), lines=list(index), frames=frames)

    def html(self, positions: Sequence[int]) -> str:
        """Return the frame for these positions of the controls."""
        spans = self.frames[_key(positions)]
        pairs = zip(spans[::2], spans[1::2], strict=True)
        return "".join(line for first, count in pairs for line in self.lines[first : first + count])

    def first_frame(self) -> str:
        """Return the frame that the page shows before a control is moved."""
        return self.html([control.start for control in self.controls])


def _key(positions: Sequence[int]) -> str:
    return ",".join(map(str, positions))
