"""Keeping a workspace's notebook in step with the course's."""

from dataclasses import replace
from pathlib import Path

from grader.labs import Lab, data_root
from grader.writing import write_atomically

from .cells import Notebook, carry_over
from .files import back_up, fingerprint, read_if_present
from .progress import DayProgress


def notebook_path(root: Path, lab: Lab) -> Path:
    return root / "notebooks" / f"{lab.slug}.ipynb"


def course_notebook(lab: Lab) -> bytes | None:
    """The course's edition of the day's notebook; None for a lab that has no lesson."""
    return read_if_present(notebook_path(data_root(), lab))


def sync_notebook(root: Path, lab: Lab, day: DayProgress, work: str | None) -> tuple[DayProgress, list[str]]:
    """Bring in the course's notebook without losing a cell. `work` is the stored answer, if begun."""
    edition = course_notebook(lab)
    new = Notebook.parse(edition) if edition else None
    if edition is None or new is None:
        return day, []
    path = notebook_path(root, lab)
    name = path.relative_to(root).as_posix()
    synced = replace(day, notebook=fingerprint(edition), cells=new.fingerprints())
    fresh = edition if work is None else new.with_answer(work).to_bytes()

    data = read_if_present(path)
    if data is None:
        write_atomically(path, fresh)
        return synced, [f"Put back {name}, which was missing."] if day.notebook else []
    old = Notebook.parse(data)
    if old is None:
        advice = "Move it aside and run `course start` again for a fresh one that holds your stored answer."
        return day, [f"{name} is not a readable notebook, and was left as it is. {advice}"]
    upgraded = day.notebook not in (None, synced.notebook)
    answer_lost = old.answer() is None and new.answer() is not None
    if not upgraded and not answer_lost:
        return synced, []
    shipped = day.cells or synced.cells
    if old.fingerprints() == shipped and len(old.cells) == len(shipped):
        write_atomically(path, fresh)
        return synced, [f"Updated {name}."]

    backup = back_up(root, lab.slug, path.name, data)
    merged = carry_over(old, shipped, new)
    if answer_lost and work is not None:
        merged = merged.with_answer(work)
    write_atomically(path, merged.to_bytes())
    what = f"Updated {name}" if upgraded else f"Put the answer cell back in {name}"
    return synced, [
        f"{what}, and carried over your answers and your own cells. The notebook as it was is {backup}. "
        "If it is open, choose File > Reload Notebook from Disk."
    ]


def bring_answer_forward(root: Path, lab: Lab, answer: str) -> str:
    """Put the stored answer into a notebook that was last saved before that answer was run."""
    path = notebook_path(root, lab)
    notebook = Notebook.parse(path.read_bytes())
    assert notebook  # it has just been read, under the workspace's lock
    write_atomically(path, notebook.with_answer(answer).to_bytes())
    return (
        f"{path.relative_to(root)} was saved before you last ran your answer, and now has that answer. "
        f"Earlier ones are in backups/{lab.slug}/. If it is open, choose File > Reload Notebook from Disk."
    )
