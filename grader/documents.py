"""Reads a notebook or a script as a list of cells, in whatever way it was saved. Nothing is run."""

import contextlib
import json
import re
from dataclasses import dataclass, replace
from typing import Any

from nightrun.decoding import plain_line_ends, readings

_SCRIPT_CELL = re.compile(r"^# ?(?:%%(?: .*)?|In ?\[[ \d]*\]:)$", re.MULTILINE)
_DEFINED = re.compile(r"^def (\w+)", re.MULTILINE)
_JSON = json.JSONDecoder(strict=False)  # an editor may leave a real tab inside a string


@dataclass(frozen=True)
class SavedCell:
    source: str
    is_code: bool = True
    labels: tuple[str, ...] = ()  # its nbgrader id, its cell id and its tags. An editor may drop any of them
    given: str = ""  # the course's original text, recorded only for the written question and answer


@dataclass(frozen=True)
class Document:
    cells: tuple[SavedCell, ...]
    is_notebook: bool
    damage: str = ""  # what is wrong with the notebook. `cells` then has only the recovered cells
    notice: str = ""  # says which encoding was assumed, if the file is not Unicode


def read_document(name: str, data: bytes) -> Document:
    reading = next(readings(data))
    return replace(_parse_document(name, reading.text), notice=reading.notice(name))


def _parse_document(name: str, text: str) -> Document:
    """Parse the text as a notebook or a script, depending on its content.

    The file extension is not reliable, because browsers and students change it.
    """
    if text.lstrip().startswith("{") and '"cell_type"' in text:
        return read_notebook(text)
    if name.lower().endswith(".ipynb") and not re.search(r"^def \w", text, re.MULTILINE):
        return read_notebook(text)
    # Split only an exported lesson into cells. In any other script, `# %%` is just a comment.
    parts = _SCRIPT_CELL.split(text) if "course.notebook" in text else [text]
    return Document(tuple(map(SavedCell, parts)), is_notebook=False)


def read_notebook(text: str) -> Document:
    """Return the cells in a notebook's JSON. If the JSON is damaged, return the cells that are complete."""
    try:
        document = _JSON.decode(text)
        sheets = [document] if "cells" in document else document["worksheets"]
        cells = [read_cell(cell) for sheet in sheets for cell in sheet["cells"] if isinstance(cell, dict)]
        return Document(_join_split_cells(cells), is_notebook=True)
    except json.JSONDecodeError as error:
        damage = f"its JSON is invalid at line {error.lineno}" if text.strip() else "it is empty"
        if text.lstrip()[:20].lower().startswith(("<!doctype", "<html")):
            damage = "it is a web page, not a notebook"
    except (ValueError, LookupError, TypeError, RecursionError):
        damage = "it has no list of cells"
    return Document(tuple(_recover_cells(text)), is_notebook=True, damage=damage)


def _join_split_cells(cells: list[SavedCell]) -> tuple[SavedCell, ...]:
    """Join the two halves of an answer cell that was split.

    Both halves keep the cell's label. A copy of the cell also keeps the label, but it defines the same
    functions, so it is not joined.
    """
    joined: list[SavedCell] = []
    for cell in cells:
        if joined and all(each.is_code and "answer" in each.labels for each in (joined[-1], cell)):
            first, second = (set(_DEFINED.findall(each.source)) for each in (joined[-1], cell))
            if first.isdisjoint(second):
                joined[-1] = replace(joined[-1], source=f"{joined[-1].source}\n{cell.source}")
                continue
        joined.append(cell)
    return tuple(joined)


def _recover_cells(text: str) -> list[SavedCell]:
    """Return the complete cells of a notebook that was truncated or badly merged."""
    cells = []
    starts = [match.start() for match in re.finditer(r'\{\s*"(?:cell_type|attachments)"', text)][:2000]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        part = text[start:end]
        try:
            cells.append(read_cell(_JSON.raw_decode(part)[0]))
        except (ValueError, RecursionError):
            # A merge conflict is usually in the outputs or the execution count, not in the source.
            if found := re.search(r'"source"\s*:\s*', part):
                with contextlib.suppress(ValueError, RecursionError):
                    kind = "code" if '"code"' in part[:40] else "markdown"
                    source = _JSON.raw_decode(part, found.end())[0]
                    cells.append(read_cell({"cell_type": kind, "source": source}))
    return cells


def read_cell(cell: dict[str, Any]) -> SavedCell:
    source = cell.get("source") or cell.get("input") or ""
    text = "".join(map(str, source)) if isinstance(source, list) else str(source)
    metadata = _as_dict(cell.get("metadata"))
    tags = metadata.get("tags")
    labels = [_as_dict(metadata.get("nbgrader")).get("grade_id"), cell.get("id"), metadata.get("id")]
    labels += tags if isinstance(tags, list) else []
    is_code = cell.get("cell_type", "code") == "code"
    given = _as_dict(metadata.get("nightrun")).get("given")
    return SavedCell(
        plain_line_ends(text),
        is_code,
        tuple(label for label in labels if isinstance(label, str)),
        given if isinstance(given, str) else "",
    )


def _as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
