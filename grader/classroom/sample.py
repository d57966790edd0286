"""Generates a class for trying the graders. Its answers come from the reference and the mutants."""

import itertools
import json
import secrets
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from nightrun.core.types import HarnessError

from ..answers import reference_cell, starter_cell
from ..labs import Lab
from ..mutants import apply_mutant, list_mutants
from .reading.written import notebook_of

KINDS = ("right", "partly", "blank", "partly", "right", "partly")
ABSENT = "generated-absent"


def write_sample_class(folder: Path, labs: Sequence[Lab], students: int) -> None:
    """Write `submitted/` in nbgrader's layout, and `roster.csv`. The roster includes one absent student."""
    for path in (folder / "submitted", folder / "roster.csv"):
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            raise HarnessError(f"{path} already exists, and may be a real class. Use another folder.")
    kinds = list(itertools.islice(itertools.cycle(KINDS), students))
    names = [f"generated-{number:03}-{kind}" for number, kind in enumerate(kinds, 1)]
    for lab in labs:
        fixed = {"right": reference_cell(lab), "blank": starter_cell(lab)}
        wrong = itertools.cycle(partly_right(lab))
        for name, kind in zip(names, kinds, strict=True):
            answer = next(wrong) if kind == "partly" else fixed[kind]
            # Make every answer different, so that a grader cannot save time by reusing a result.
            answer = f'{answer.rstrip()}\n\n\nGENERATED_FOR = "{name}"'
            written = None if kind == "blank" else f"A generated written answer for Day {lab.day}, by {name}."
            path = folder / "submitted" / name / lab.name / f"{lab.name}.ipynb"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(filled_notebook(lab, answer, written), encoding="utf-8")
            # `nbgrader submit` creates these two files, and nbgrader needs them to release feedback.
            path.with_name("timestamp.txt").write_text(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f} UTC")
            path.with_name("submission_secret.txt").write_text(secrets.token_hex(64))
    (folder / "roster.csv").write_text("\n".join(["id", *names, ABSENT, ""]), encoding="utf-8")


def partly_right(lab: Lab) -> Iterator[str]:
    """Yield the reference with each of the lab's mutants applied, starting with the headline mutant."""
    for mutant in sorted(list_mutants(lab), key=lambda mutant: mutant.name != lab.headline_mutant):
        if source := apply_mutant(lab, mutant.name, reference_cell(lab)):
            yield source


def filled_notebook(lab: Lab, answer: str, written: str | None = None) -> str:
    """Return the learner's notebook with this code answer and this written answer filled in."""
    notebook = json.loads(notebook_of(lab).read_bytes())
    for cell in notebook["cells"]:
        if (text := {"answer": answer, "explain": written}.get(cell["id"])) is not None:
            cell["source"] = text.splitlines(keepends=True)
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
