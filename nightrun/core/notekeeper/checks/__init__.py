"""One end-to-end check for each feature, named after its patch.

A check starts with an empty database. Besides its own feature it uses only F01 to F06, and only earlier
ones, so a feature that is missing or wrong fails alone.
"""

from collections.abc import Callable, Mapping

from ..client import Client
from . import basics, editing, exchange, organising

CHECKS: Mapping[str, Callable[[Client], None]] = {
    name[:3].upper(): check
    for module in (basics, editing, exchange, organising)
    for name, check in vars(module).items()
    if name.startswith("f") and name[1:3].isdigit()
}
