"""Limits an answer to the oldest supported Python, so that it gets the same points on every newer version.

`syntax.py` rejects newer syntax before the answer runs. `running.py` hides the newer parts of the standard
library, which `library.py` lists, and evaluates annotations immediately. This package does not detect a
function that exists in both versions but behaves differently.
"""

from dataclasses import dataclass

VERSION = (3, 11)
NAME = "Python {}.{}".format(*VERSION)


@dataclass(frozen=True)
class TooNew:
    """The argument of an exception about a library feature that the oldest supported Python does not have."""

    what: str

    def __str__(self) -> str:
        return f"{NAME} does not have {self.what}"
