"""`course export`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.writing import write_atomically
from nightrun.core.types import HarnessError

from ..store.history import LabWork
from ..store.work_file import is_work_file, read_work_file, work_file_bytes
from .arguments import current_workspace
from .terminal import count, out


def command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The work file to write, such as my-work.json.")
    ],
) -> None:
    """Write all of your work to one file.

    You can load the file with `course import`, or with "Load my work" on the website. An existing file is
    replaced only if it is a work file and this workspace already has all the work in it.
    """
    labs = current_workspace().all_work()
    if file.exists() and file.stat().st_size:
        _require_replaceable(file, labs)
    write_atomically(file, work_file_bytes(labs))
    versions = sum(len(work.answer.versions) + len(work.explanation.versions) for work in labs.values())
    out.print(f"Wrote your work in {count(len(labs), 'lab')} to {file}, with {count(versions, 'version')}.")


def _require_replaceable(file: Path, labs: dict[str, LabWork]) -> None:
    """Raise an error if overwriting the file could lose anything."""
    if not is_work_file(file):
        raise HarnessError(
            f"{file} exists, and is not a work file. Nothing was written. Choose another name."
        )
    for slug, theirs in read_work_file(file).items():
        if not labs.get(slug, LabWork()).includes(theirs):
            raise HarnessError(
                f"{file} contains work that this workspace does not have. Nothing was written. "
                "Choose another name, or first import that work with `course import`."
            )
