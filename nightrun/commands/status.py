"""`nightrun status`."""

import json
import time
from pathlib import Path
from typing import Annotated

import typer

from .current_work import current_work
from .places import Folder, find_morning
from .terminal import one_line, out, print_features, print_summary


def status(
    folder: Folder = Path(),
    as_json: Annotated[bool, typer.Option("--json", help="Print the status as one JSON document.")] = False,
) -> None:
    """Show the status of each feature. This command changes nothing, and also works during a run."""
    morning = find_morning(folder)
    now = time.time()
    work = current_work(morning, now)
    if as_json:
        keys = work.to_json(now) if work else {"in_hand": None, "wait": None}
        print(json.dumps(morning.to_json() | keys, indent=2))
        return
    print_features(morning)
    out.print()
    print_summary(morning)
    if work:
        out.print()
        for line in work.to_lines(now):
            out.print(one_line(line, 600))
