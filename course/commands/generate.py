"""`course generate`."""

from typing import Annotated

import typer

from grader.labs import data_root, every_lab, find_lab
from grader.writing import write_atomically
from nightrun.core.types import HarnessError

from ..doc_tables import pages_with_tables
from ..frozen import freeze, hashes_file
from ..generated import generated_files
from ..store.files import read_if_present
from ..verify import SOURCE, in_checkout
from .terminal import count, out, working


def command(
    day: Annotated[
        str | None,
        typer.Option("--day", metavar="DAY", help="Write only the files of this day or challenge."),
    ] = None,
    only_freeze: Annotated[
        bool,
        typer.Option(
            "--freeze", help="Record the hashes of the files in `nightrun/core/`. Generate nothing."
        ),
    ] = False,
) -> None:
    """Write each lab's starter.py and README.md, each lesson's notebook, and the tables in the docs."""
    if not in_checkout():
        raise HarnessError(
            "`course generate` writes the course's own files, so it works only in a git clone."
        )
    if only_freeze and day is not None:
        raise HarnessError("The frozen core is the same on every day. Give --freeze or --day, not both.")
    root = data_root()
    if only_freeze:
        out.print(f"Recorded {count(freeze(SOURCE, root), 'file')} in {hashes_file(root).relative_to(root)}.")
        return
    labs = every_lab() if day is None else [find_lab(day)]
    with working("Generating"):
        files = {path: text.encode() for lab in labs for path, text in generated_files(lab).items()}
        if day is None:
            files |= {path: text.encode() for path, text in pages_with_tables(root / "docs").items()}
    stale = [path for path, data in files.items() if read_if_present(path) != data]
    for path in stale:
        write_atomically(path, files[path])
        out.print(f"Wrote {path.relative_to(root)}")
    out.print(f"{count(len(files), 'generated file')} up to date.")
