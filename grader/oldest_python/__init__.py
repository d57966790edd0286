"""Holding an answer to the oldest supported Python, so that it gets the same marks on every newer one.

`syntax.py` refuses newer syntax before the answer runs. `running.py` runs the answer without the newer
parts of the standard library, which `library.py` lists, and evaluates its annotations at once.
A function that exists in both versions and behaves differently is not covered.
"""

from dataclasses import dataclass

VERSION = (3, 11)
NAME = "Python {}.{}".format(*VERSION)


@dataclass(frozen=True)
class TooNew:
    """The argument of an exception about a part of the library that the oldest supported Python lacks."""

    what: str

    def __str__(self) -> str:
        return f"{NAME} does not have {self.what}"
