"""Keeps a workspace's notebook up to date with the course's notebook."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from grader.answers import MARKER
from grader.documents import read_notebook
from grader.labs import Lab, data_root
from grader.old_imports import upgrade_imports
from grader.writing import write_atomically

from .cells import ANSWER, EXPLANATION, Edition, Notebook, merge_notebooks
from .files import back_up, fingerprint, read_if_present
from .progress import DayProgress

RELOAD = "If the notebook is open, choose File > Reload Notebook from Disk."


def notebook_path(root: Path, lab: Lab) -> Path:
    return root / "notebooks" / f"{lab.slug}.ipynb"


def course_notebook(lab: Lab) -> bytes | None:
    """Return the course's own copy of the lab's notebook, or None if the lab has no lesson."""
    return read_if_present(notebook_path(data_root(), lab))


def written_cells(lab: Lab, notebook: bytes) -> dict[str, list[str]]:
    """Return the texts of the answer cell and of the written answer, by label, with any copies of them.

    A cell that is empty, or still as the course supplied it, is left out. The notebook may be damaged.
    """
    editions = (Notebook.parse(data) for data in (notebook, course_notebook(lab) or b""))
    shipped = [edition.cells for each in editions if each and (edition := each.edition())]
    found: dict[str, list[str]] = {ANSWER: [], EXPLANATION: []}
    for cell in read_notebook(notebook.decode("utf-8-sig", errors="replace")).cells:
        labels = {*cell.labels, ANSWER} if cell.is_code and MARKER in cell.source else set(cell.labels)
        for label in labels & found.keys():
            if cell.source.strip() and all(cells.get(label) != fingerprint(cell.source) for cells in shipped):
                found[label].append(cell.source)
    return found


def fill_cells(root: Path, lab: Lab, texts: Mapping[str, str]) -> bool:
    """Put these texts into the saved notebook's cells, by label. Return whether the file changed."""
    path = notebook_path(root, lab)
    notebook = Notebook.parse(read_if_present(path) or b"")
    if notebook is None or (filled := notebook.with_texts(texts)) == notebook:
        return False
    write_atomically(path, filled.to_bytes())
    return True


def is_outdated(root: Path, lab: Lab, day: DayProgress) -> bool:
    """Return whether the workspace's notebook comes from a different edition than the course's notebook."""
    new = Notebook.parse(course_notebook(lab) or b"")
    old = Notebook.parse(read_if_present(notebook_path(root, lab)) or b"")
    return bool(new and old and _edition_of(old, day) not in (None, new.edition()))


def sync_notebook(root: Path, lab: Lab, day: DayProgress, work: Mapping[str, str]) -> list[str]:
    """Update the workspace's notebook without losing any of the learner's cells, and return the notices.

    `work` has the current texts, by cell label.
    """
    new = Notebook.parse(course_notebook(lab) or b"")
    if new is None:
        return []
    path = notebook_path(root, lab)
    name = path.relative_to(root).as_posix()
    fresh = new.with_texts(work).to_bytes()

    data = read_if_present(path)
    if data is None:
        write_atomically(path, fresh)
        return [f"Restored {name}, which was missing."] if day.files else []
    old = Notebook.parse(data)
    if old is None:
        advice = (
            "To get a new notebook with your stored answer, move this file to another folder and run "
            "`course start` again."
        )
        return [f"{name} is not a readable notebook, and was not changed. {advice}"]
    edition = _edition_of(old, day)
    upgraded = edition not in (None, new.edition())
    answer_lost = old.text_of(ANSWER) is None and new.text_of(ANSWER) is not None
    if not upgraded and not answer_lost:
        return []
    shipped = edition.cells if edition else new.fingerprints()
    if old.fingerprints() == shipped and len(old.cells) == len(shipped):
        write_atomically(path, fresh)
        return [f"Updated {name}. {RELOAD}"]

    backup = back_up(root, lab.slug, path.name, data)
    # A cell that is identical in the new edition belongs to the course, even if `shipped` does not list it.
    shipped = shipped | dict(old.fingerprints().items() & new.fingerprints().items())
    merged = merge_notebooks(old, shipped, new).with_code_changed(partial(upgrade_imports, lab))
    if answer_lost and ANSWER in work:
        merged = merged.with_texts({ANSWER: work[ANSWER]})
    write_atomically(path, merged.to_bytes())
    what = f"Updated {name}" if upgraded else f"Restored the answer cell in {name}"
    return [
        f"{what}, and kept your answers and your own cells. The old notebook is kept as {backup}. {RELOAD}"
    ]


def _edition_of(notebook: Notebook, day: DayProgress) -> Edition | None:
    """Return the notebook's edition.

    If the notebook does not record an edition, read it from the progress.
    """
    return notebook.edition() or (Edition(day.notebook, day.cells) if day.notebook else None)
