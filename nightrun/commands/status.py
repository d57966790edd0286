"""`nightrun status`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .places import Folder, find_morning
from .terminal import out, print_features, print_summary


def status(
    folder: Folder = Path(),
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Show where each feature stands. It changes nothing, and works while a run is going."""
    morning = find_morning(folder)
    if as_json:
        print(json.dumps(morning.to_json(), indent=2))
        return
    print_features(morning)
    out.print()
    print_summary(morning)
