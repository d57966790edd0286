"""Keeps a workspace's notebook up to date with the course's notebook."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from grader.answers import MARKER
from grader.documents import read_notebook
from grader.labs import Lab, data_root
from grader.old_imports import upgrade_imports
from grader.translation import (
    ENGLISH,
    Translation,
    languages,
    load_translation,
    written_placeholders,
)
from grader.writing import write_atomically

from .cells import ANSWER, CONTRACT, EXPLANATION, Edition, Notebook, cell_key, merge_notebooks
from .files import back_up, fingerprint, read_if_present
from .language import read_language
from .language_change import change_language
from .progress import DayProgress

RELOAD = "If the notebook is open, choose File > Reload Notebook from Disk."


def notebook_path(root: Path, lab: Lab) -> Path:
    return root / "notebooks" / f"{lab.slug}.ipynb"


def course_notebook(lab: Lab) -> bytes | None:
    """Return the course's English copy of the lab's notebook, or None if the lab has no lesson."""
    return read_if_present(notebook_path(data_root(), lab))


def written_cells(lab: Lab, notebook: bytes) -> dict[str, list[str]]:
    """Return the texts of the answer cell and of the written answer, by label, with any copies of them.

    A cell that is empty, or still as the course supplied it in any language, is left out. The notebook may
    be damaged.
    """
    editions = (Notebook.parse(data) for data in (notebook, course_notebook(lab) or b""))
    shipped = [edition.cells for each in editions if each and (edition := each.edition())]
    found: dict[str, list[str]] = {ANSWER: [], EXPLANATION: []}
    for cell in read_notebook(notebook.decode("utf-8-sig", errors="replace")).cells:
        labels = {*cell.labels, ANSWER} if cell.is_code and MARKER in cell.source else set(cell.labels)
        for label in labels & found.keys():
            is_blank = cell.source.strip() in {"", cell.given, *written_placeholders()}
            if not is_blank and all(cells.get(label) != fingerprint(cell.source) for cells in shipped):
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
    """Return whether the workspace's notebook has the wrong language, or comes from another English edition.

    A kernel asks this whenever it starts, so no translated notebook is built here.
    """
    english = Notebook.parse(course_notebook(lab) or b"")
    old = Notebook.parse(read_if_present(notebook_path(root, lab)) or b"")
    if english is None or old is None:
        return False
    if old.language() != read_language(root).language:
        return True
    edition = _edition_of(old, day)
    if edition is None or old.language() == ENGLISH:
        return edition not in (None, english.edition())
    # The id of a translated cell is the hash of its English, and the code is the same in every language.
    code = {cell_key(cell) for cell in english.cells if cell["cell_type"] == "code"}
    current = english.fingerprints()
    has_other_cells = edition.cells.keys() - {CONTRACT} != current.keys()
    return has_other_cells or any(edition.cells[key] != current[key] for key in code)


def sync_notebook(
    root: Path,
    lab: Lab,
    day: DayProgress,
    work: Mapping[str, str],
    supplied: Callable[[Translation], bytes | None],
) -> list[str]:
    """Update the workspace's notebook without losing any of the learner's cells, and return the notices.

    The notebook gets the course's edition and the workspace's language. `work` has the current texts, by
    cell label. `supplied` returns the course's notebook in a language.
    """
    translation = read_language(root)
    wanted = Notebook.parse(supplied(translation) or b"")
    if wanted is None:
        return []
    path = notebook_path(root, lab)
    name = path.relative_to(root).as_posix()
    fresh = wanted.with_texts(work).to_bytes()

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

    # The notebook is first upgraded in its own language, if the course still has that language.
    own = load_translation(old.language()) if old.language() in languages() else translation
    new = wanted if own == translation else Notebook.parse(supplied(own) or b"") or wanted
    edition = _edition_of(old, day)
    upgraded = edition not in (None, new.edition())
    answer_lost = old.text_of(ANSWER) is None and new.text_of(ANSWER) is not None
    notices = []
    if old.language() != translation.language:
        what = f"Changed the language to {languages()[translation.language]}"
        notices.append(f"{what}, and kept your answers and your own cells. {RELOAD}")
    if not (upgraded or answer_lost or notices):
        return []
    shipped = edition.cells if edition else new.fingerprints()
    is_untouched = old.fingerprints() == shipped and len(old.cells) == len(shipped)
    if is_untouched and upgraded:
        write_atomically(path, fresh)
        return notices or [f"Updated {name}. {RELOAD}"]

    backup = "" if is_untouched else back_up(root, lab.slug, path.name, data)
    merged = old
    if upgraded or answer_lost:
        # A cell that is identical in the new edition belongs to the course, even if `shipped` lacks it.
        shipped = shipped | dict(old.fingerprints().items() & new.fingerprints().items())
        merged = merge_notebooks(old, shipped, new).with_code_changed(partial(upgrade_imports, lab))
        if answer_lost and ANSWER in work:
            merged = merged.with_texts({ANSWER: work[ANSWER]})
        what = f"Updated {name}" if upgraded else f"Restored the answer cell in {name}"
        kept = f"The old notebook is kept as {backup}."
        notices.append(f"{what}, and kept your answers and your own cells. {kept} {RELOAD}")
    if own.language != translation.language:
        merged = change_language(merged, new, wanted)
    write_atomically(path, merged.to_bytes())
    return notices


def _edition_of(notebook: Notebook, day: DayProgress) -> Edition | None:
    """Return the notebook's edition.

    If the notebook does not record an edition, read it from the progress.
    """
    return notebook.edition() or (Edition(day.notebook, day.cells) if day.notebook else None)
