"""Reads and writes the work file, which contains all of a learner's work.

"Save my work" on the website writes the same format, which docs/commands.md describes. Work can also be read
from a notebook or a script.
"""

import json
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints, TypeAdapter, ValidationError

from grader.attempts import attempts_in
from grader.documents import Document, read_document
from grader.labs import Lab, every_lab
from grader.old_imports import upgrade_imports
from nightrun.core.types import HarnessError
from nightrun.decoding import read_text, warn_once

from .answers import is_learner_text
from .cells import EXPLANATION
from .files import require_known_format
from .history import History, LabWork, Origin
from .notebook_copy import written_cells
from .progress import DayProgress

FORMAT = "nightrun-work"
VERSION = 1
MAX_BYTES = 20_000_000
_FORMAT_FIELD = re.compile(rf'"format"\s*:\s*"{FORMAT}"')  # also matches in a truncated file
_SETUP = re.compile(r"""\bopen_lab\(\s*["']([\w/-]+)["']""")

# A slug becomes part of a file's name in the workspace.
_Slug = Annotated[str, StringConstraints(pattern=r"^([a-z0-9-]{1,60}/)?[a-z0-9-]{1,60}$")]


@dataclass(frozen=True)
class _WorkFile:
    labs: dict[_Slug, LabWork]


def work_file_bytes(labs: dict[str, LabWork]) -> bytes:
    document = {"format": FORMAT, "version": VERSION} | asdict(_WorkFile(labs))
    return json.dumps(document, indent=1, ensure_ascii=False).encode() + b"\n"


def is_work_file(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= MAX_BYTES and bool(_FORMAT_FIELD.search(read_text(path)))


def read_work_file(path: Path) -> dict[str, LabWork]:
    """Return the work in a work file, a notebook or a script, by the lab's slug. Nothing is run."""
    if not path.is_file():
        raise HarnessError(f"There is no file at {path}. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise HarnessError(f"{path} is over {MAX_BYTES // 10**6} MB, which is too large to import.")
    text = read_text(path)
    labs = _parse(path, text) if _FORMAT_FIELD.search(text) else _work_in_cells(path, text)
    for lab in every_lab():
        if work := labs.get(lab.slug):
            versions = work.answer.versions
            versions[:] = [replace(each, text=upgrade_imports(lab, each.text)) for each in versions]
    return labs


def _parse(path: Path, text: str) -> dict[str, LabWork]:
    advice = "Nothing was imported. Save or export your work again."
    try:
        document = json.loads(text)
        require_known_format(path, document["version"], VERSION)
        return TypeAdapter(_WorkFile).validate_python(document).labs
    except ValidationError as error:
        first = error.errors()[0]
        where = " > ".join(map(str, first["loc"]))
        raise HarnessError(f"{path} is damaged at {where}: {first['msg']}. {advice}") from error
    except json.JSONDecodeError as error:
        raise HarnessError(
            f"{path} is damaged: its JSON is invalid at line {error.lineno}. {advice}"
        ) from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise HarnessError(f"{path} is damaged: it has no valid format version. {advice}") from error


def _work_in_cells(path: Path, text: str) -> dict[str, LabWork]:
    """Return the work in a notebook or a script, by the lab's slug.

    A notebook names its lab in the setup cell. Otherwise the functions that the file defines identify the
    lab.
    """
    document = read_document(path.name, text.encode())
    named = {name.rpartition("/")[2] for cell in document.cells for name in _SETUP.findall(cell.source)}
    labs = {}
    for lab in every_lab():
        work = LabWork(_answers(lab, document, is_that_lab=lab.name in named))
        if lab.name in named and (written := "\n\n".join(written_cells(lab, text.encode())[EXPLANATION])):
            work.explanation.current = work.explanation.add(written, Origin.SAVED)
        if work != LabWork():
            labs[lab.slug] = work
    if labs and document.damage:
        warn_once(f"{path} is damaged: {document.damage}. Only the undamaged cells were read.")
    if labs:
        return labs
    if named:
        raise HarnessError(
            f"{path} has no answer in it yet. Write your answer, save the notebook, and import it again."
        )
    damage = f" If it is a notebook, it is damaged: {document.damage}." if document.damage else ""
    raise HarnessError(
        f"{path} contains no work from this course.{damage} Choose a notebook of the course, "
        'or the file that `course export` or the site\'s "Save my work" wrote.'
    )


def _answers(lab: Lab, document: Document, is_that_lab: bool) -> History:
    """Return a history of every attempt in the document. The attempt that the grader would use is current."""
    history = History()
    for attempt in reversed(attempts_in(lab, document, is_that_lab)):
        if is_learner_text(lab, DayProgress(), attempt.source):
            history.current = history.add(attempt.source, Origin.SAVED)
    return history
