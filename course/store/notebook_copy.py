"""Keeping a workspace's notebook in step with the course's."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from grader.answers import MARKER
from grader.documents import read_notebook
from grader.labs import Lab, data_root
from grader.old_imports import upgrade_imports
from grader.writing import write_atomically

from .cells import ANSWER, EXPLANATION, Edition, Notebook, carry_over
from .files import back_up, fingerprint, read_if_present
from .progress import DayProgress

RELOAD = "If it is open, choose File > Reload Notebook from Disk."


def notebook_path(root: Path, lab: Lab) -> Path:
    return root / "notebooks" / f"{lab.slug}.ipynb"


def course_notebook(lab: Lab) -> bytes | None:
    """The course's edition of the day's notebook; None for a lab that has no lesson."""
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


def is_of_another_edition(root: Path, lab: Lab, day: DayProgress) -> bool:
    """Whether the course has a newer notebook than the one that the workspace's began as."""
    new = Notebook.parse(course_notebook(lab) or b"")
    old = Notebook.parse(read_if_present(notebook_path(root, lab)) or b"")
    return bool(new and old and _edition_of(old, day) not in (None, new.edition()))


def sync_notebook(root: Path, lab: Lab, day: DayProgress, work: Mapping[str, str]) -> list[str]:
    """Bring in the course's notebook without losing a cell. `work` has the current texts, by cell label."""
    new = Notebook.parse(course_notebook(lab) or b"")
    if new is None:
        return []
    path = notebook_path(root, lab)
    name = path.relative_to(root).as_posix()
    fresh = new.with_texts(work).to_bytes()

    data = read_if_present(path)
    if data is None:
        write_atomically(path, fresh)
        return [f"Put back {name}, which was missing."] if day.files else []
    old = Notebook.parse(data)
    if old is None:
        advice = "Move it aside and run `course start` again for a fresh one that holds your stored answer."
        return [f"{name} is not a readable notebook, and was left as it is. {advice}"]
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
    # A cell that the new edition has, word for word, is not the learner's own, whatever the record says.
    shipped = shipped | dict(old.fingerprints().items() & new.fingerprints().items())
    merged = carry_over(old, shipped, new).with_code_changed(partial(upgrade_imports, lab))
    if answer_lost and ANSWER in work:
        merged = merged.with_texts({ANSWER: work[ANSWER]})
    write_atomically(path, merged.to_bytes())
    what = f"Updated {name}" if upgraded else f"Put the answer cell back in {name}"
    return [
        f"{what}, and carried over your answers and your own cells. The notebook as it was is {backup}. "
        f"{RELOAD}"
    ]


def _edition_of(notebook: Notebook, day: DayProgress) -> Edition | None:
    """The first two releases recorded a notebook's edition in the progress, and not in the notebook."""
    return notebook.edition() or (Edition(day.notebook, day.cells) if day.notebook else None)
