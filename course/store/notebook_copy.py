"""Keeping a workspace's notebook in step with the course's."""

from functools import partial
from pathlib import Path

from grader.labs import Lab, data_root
from grader.old_imports import upgrade_imports
from grader.writing import write_atomically

from .cells import Edition, Notebook, carry_over
from .files import back_up, read_if_present
from .progress import DayProgress


def notebook_path(root: Path, lab: Lab) -> Path:
    return root / "notebooks" / f"{lab.slug}.ipynb"


def course_notebook(lab: Lab) -> bytes | None:
    """The course's edition of the day's notebook; None for a lab that has no lesson."""
    return read_if_present(notebook_path(data_root(), lab))


def is_of_another_edition(root: Path, lab: Lab, day: DayProgress) -> bool:
    """Whether the course has a newer notebook than the one that the workspace's began as."""
    new = Notebook.parse(course_notebook(lab) or b"")
    old = Notebook.parse(read_if_present(notebook_path(root, lab)) or b"")
    return bool(new and old and _edition_of(old, day) not in (None, new.edition()))


def sync_notebook(root: Path, lab: Lab, day: DayProgress, work: str | None) -> list[str]:
    """Bring in the course's notebook without losing a cell. `work` is the stored answer, if begun."""
    new = Notebook.parse(course_notebook(lab) or b"")
    if new is None:
        return []
    path = notebook_path(root, lab)
    name = path.relative_to(root).as_posix()
    fresh = (new if work is None else new.with_answer(work)).to_bytes()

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
    answer_lost = old.answer() is None and new.answer() is not None
    if not upgraded and not answer_lost:
        return []
    shipped = edition.cells if edition else new.fingerprints()
    reload = "If it is open, choose File > Reload Notebook from Disk."
    if old.fingerprints() == shipped and len(old.cells) == len(shipped):
        write_atomically(path, fresh)
        return [f"Updated {name}. {reload}"]

    backup = back_up(root, lab.slug, path.name, data)
    # A cell that the new edition has, word for word, is not the learner's own, whatever the record says.
    shipped = shipped | dict(old.fingerprints().items() & new.fingerprints().items())
    merged = carry_over(old, shipped, new).with_code_changed(partial(upgrade_imports, lab))
    if answer_lost and work is not None:
        merged = merged.with_answer(work)
    write_atomically(path, merged.to_bytes())
    what = f"Updated {name}" if upgraded else f"Put the answer cell back in {name}"
    return [
        f"{what}, and carried over your answers and your own cells. The notebook as it was is {backup}. "
        f"{reload}"
    ]


def _edition_of(notebook: Notebook, day: DayProgress) -> Edition | None:
    """The first two releases recorded a notebook's edition in the progress, and not in the notebook."""
    return notebook.edition() or (Edition(day.notebook, day.cells) if day.notebook else None)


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
