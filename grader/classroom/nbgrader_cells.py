"""The steps that the course adds to nbgrader: repair a submission, check it, and show the marking guide.

`course nbgrader` copies this file into the course folder, where nbgrader_config.py loads it. The file does
not import Nightrun, because Nightrun may be installed only in the notebooks' kernel.
"""

import copy
import json
import os
import runpy
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import nbformat
from nbconvert.preprocessors.base import Preprocessor
from nbgrader.preprocessors import Execute
from nbgrader.utils import is_grade, is_solution

Cell = Any
_format: Any = nbformat  # its functions carry no annotations


class RestoreCells(Preprocessor):
    """Restores the graded cells of a submission.

    Without this step, nbgrader gives 0 for a deleted checks cell, and a split cell stops the whole batch.
    """

    enabled = True

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        about, folders = resources["nbgrader"], self.config.CourseDirectory
        release = Path(folders.root, folders.get("release_directory", "release"), about["assignment"])
        path = release / f"{about['notebook']}.ipynb"
        if path.exists():
            released = _format.read(path, as_version=4).cells
            restore(nb.cells, released)
            gather_written_answer(nb.cells, released, Path(folders.root), about["notebook"])
        return nb, resources


class CheckInSandbox(Execute):  # type: ignore[misc]
    """Replaces nbgrader's Execute, which would run all of a student's cells with the instructor's
    permissions.

    The kernel runs only one cell, which this class creates, in an empty folder. That cell checks the answer
    in the sandbox.
    """

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        name = resources["nbgrader"]["notebook"]
        tests = [cell for cell in nb.cells if is_grade(cell) and not is_solution(cell)]
        tests = [cell for cell in tests if cell.cell_type == "code"]
        if [*map(_grade_id, tests)] != ["checks"]:  # nbgrader gives full points to a test that did not run
            raise RuntimeError(
                f"Only the course's own checks can run in the sandbox, and {name} has other tests. "
                "To run students' notebooks without a sandbox, set SANDBOX = False in nbgrader_config.py."
            )
        with tempfile.TemporaryDirectory(prefix="nightrun-") as folder:
            _format.write(nb, path := os.path.join(folder, f"{name}.ipynb"))
            arguments = (name, path, self.config.CourseDirectory.root, int(os.environ["NIGHTRUN_SEED"]))
            call = _format.v4.new_code_cell(
                f"from course.autograding import check_in_sandbox\ncheck_in_sandbox{arguments!r}"
            )
            ours = _format.v4.new_notebook(cells=[call])
            if "kernelspec" in nb.metadata:  # nbgrader has already restored the instructor's kernelspec
                ours.metadata.kernelspec = nb.metadata.kernelspec
            super().preprocess(ours, {"metadata": {"path": folder}})
        outputs = ours.cells[0].outputs
        tests[0].outputs = [output for output in outputs if output.output_type == "execute_result"]
        if not tests[0].outputs:  # the machine failed, and that must not cost the student points
            raise RuntimeError(
                " ".join(f"{x.ename}: {x.evalue}" for x in outputs if x.output_type == "error")
            )
        return nb, resources


class ShowGuide(Preprocessor):
    """Shows the marking guide above the written answer in the formgrader, but not in the feedback."""

    enabled = True

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        if "submission_id" in resources:  # only the formgrader's page has this
            path = Path(self.config.CourseDirectory.root, "marking", f"{resources['notebook_id']}.md")
            at = next((at for at, cell in enumerate(nb.cells) if _grade_id(cell) == "explain"), None)
            if path.exists() and at is not None:
                nb.cells.insert(at, _format.v4.new_markdown_cell(path.read_text(encoding="utf-8")))
        return nb, resources


def restore(cells: list[Cell], released: list[Cell]) -> None:
    """Restore the graded cells and their metadata in `cells`, from the released notebook."""
    originals = {name: cell for cell in released if (name := _grade_id(cell))}
    found: dict[str, Cell] = {}
    for cell in cells:
        name = next((label for label in _labels(cell) if label in originals), None)
        cell.metadata.pop("nbgrader", None)
        if name:
            # The checks find a second half or a copy by its tag, as `course grade` does.
            cell.metadata["tags"] = [name]
            found.setdefault(name, cell)
    for name, original in originals.items():
        if name not in found and name != "answer":  # the checks look for the function in any cell
            found[name] = copy.deepcopy(original)
            cells.insert(0 if name == "setup" else len(cells), found[name])
        if name in found:
            found[name].metadata["nbgrader"] = copy.deepcopy(original.metadata["nbgrader"])


def gather_written_answer(cells: list[Cell], released: list[Cell], course: Path, name: str) -> None:
    """Put all of the written answer into its own cell, directly below the question.

    nbgrader gives 0 for "No response" exactly when that cell has the released text. So the cell also gets
    that text if the student wrote nothing, whatever the language of the student's placeholder.
    """
    original = next((cell for cell in released if _grade_id(cell) == "explain"), None)
    if original is None:
        return
    reader = runpy.run_path(str(course / "nightrun_written.py"))
    known = json.loads((course / "nightrun_wording.json").read_bytes()).get(name, {})
    lesson = [cell for cell in released if cell is not original]
    own = {  # the instructor may have edited the notebook
        "questions": [released[released.index(original) - 1].source],
        "placeholders": [original.source],
        "first_lines": [reader["first_line"](cell.source) for cell in lesson if cell.source.strip()],
        "ids": [label for cell in lesson for label in (cell.get("id"), _grade_id(cell)) if label],
    }
    wording = reader["Wording"](**{field: [*known.get(field, ()), *own[field]] for field in own})
    saved = [_as_saved(cell) for cell in cells]
    parts = reader["written_parts"](saved, wording)

    written = next(cell for cell in cells if _grade_id(cell) == "explain")
    written.source = reader["joined"](parts) or original.source
    arranged = []
    for at, cell in enumerate(cells):
        # A code cell is only copied, because it may be an attempt at the exercise.
        is_moved = at in parts and not saved[at].is_code and not reader["is_question"](saved[at], wording)
        if cell is not written and not is_moved:
            arranged.append(cell)
        if at == min(parts):
            arranged.append(written)
    cells[:] = arranged


def _as_saved(cell: Cell) -> SimpleNamespace:
    """Return the cell in the form that nightrun_written.py reads."""
    recorded = cell.metadata.get("nightrun")
    given = recorded.get("given") if isinstance(recorded, dict) else None
    return SimpleNamespace(
        source=cell.source,
        is_code=cell.cell_type == "code",
        labels=[label for label in _labels(cell) if isinstance(label, str)],
        given=given if isinstance(given, str) else "",
    )


def _labels(cell: Cell) -> list[Any]:
    return [_grade_id(cell), cell.get("id"), cell.metadata.get("id"), *cell.metadata.get("tags", [])]


def _grade_id(cell: Cell) -> str | None:
    name: str | None = (cell.metadata.get("nbgrader") or {}).get("grade_id")
    return name
