"""Reading a notebook or a script as cells, however it was saved. Nothing is run."""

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
    labels: tuple[str, ...] = ()  # its nbgrader id, its own id and its tags: editors drop any of them
    given: str = ""  # the text that the course wrote there. Only the written question and answer record it


@dataclass(frozen=True)
class Document:
    cells: tuple[SavedCell, ...]
    is_notebook: bool
    damage: str = ""  # why it is not a whole notebook; `cells` are then those that could be saved
    notice: str = ""  # says which encoding was assumed, if the file is not Unicode


def read_document(name: str, data: bytes) -> Document:
    reading = next(readings(data))
    return replace(_document(name, reading.text), notice=reading.notice(name))


def _document(name: str, text: str) -> Document:
    """What the file holds decides what it is, since browsers and students change endings."""
    if text.lstrip().startswith("{") and '"cell_type"' in text:
        return read_notebook(text)
    if name.lower().endswith(".ipynb") and not re.search(r"^def \w", text, re.MULTILINE):
        return read_notebook(text)
    # A script's own `# %%` lines divide nothing: only an exported lesson is cut into cells.
    parts = _SCRIPT_CELL.split(text) if "course.notebook" in text else [text]
    return Document(tuple(map(SavedCell, parts)), is_notebook=False)


def read_notebook(text: str) -> Document:
    """Return the cells of a notebook's JSON. If it is damaged, return those that are still whole."""
    try:
        document = _JSON.decode(text)
        sheets = [document] if "cells" in document else document["worksheets"]
        cells = [read_cell(cell) for sheet in sheets for cell in sheet["cells"] if isinstance(cell, dict)]
        return Document(_rejoined(cells), is_notebook=True)
    except json.JSONDecodeError as error:
        damage = f"its JSON breaks at line {error.lineno}" if text.strip() else "it is empty"
        if text.lstrip()[:20].lower().startswith(("<!doctype", "<html")):
            damage = "it is a web page, not a notebook"
    except (ValueError, LookupError, TypeError, RecursionError):
        damage = "it has no list of cells"
    return Document(tuple(_salvage(text)), is_notebook=True, damage=damage)


def _rejoined(cells: list[SavedCell]) -> tuple[SavedCell, ...]:
    """Both halves of a split answer cell keep its label. So does a copy, but it defines the same names."""
    joined: list[SavedCell] = []
    for cell in cells:
        if joined and all(each.is_code and "answer" in each.labels for each in (joined[-1], cell)):
            first, second = (set(_DEFINED.findall(each.source)) for each in (joined[-1], cell))
            if first.isdisjoint(second):
                joined[-1] = replace(joined[-1], source=f"{joined[-1].source}\n{cell.source}")
                continue
        joined.append(cell)
    return tuple(joined)


def _salvage(text: str) -> list[SavedCell]:
    """The cells that are still whole in a notebook that was cut short or badly merged."""
    cells = []
    starts = [match.start() for match in re.finditer(r'\{\s*"(?:cell_type|attachments)"', text)][:2000]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        part = text[start:end]
        try:
            cells.append(read_cell(_JSON.raw_decode(part)[0]))
        except (ValueError, RecursionError):
            # A merge conflict is usually in the outputs or the count, and leaves the source whole.
            if found := re.search(r'"source"\s*:\s*', part):
                with contextlib.suppress(ValueError, RecursionError):
                    kind = "code" if '"code"' in part[:40] else "markdown"
                    source = _JSON.raw_decode(part, found.end())[0]
                    cells.append(read_cell({"cell_type": kind, "source": source}))
    return cells


def read_cell(cell: dict[str, Any]) -> SavedCell:
    source = cell.get("source") or cell.get("input") or ""
    text = "".join(map(str, source)) if isinstance(source, list) else str(source)
    metadata = _table(cell.get("metadata"))
    tags = metadata.get("tags")
    labels = [_table(metadata.get("nbgrader")).get("grade_id"), cell.get("id"), metadata.get("id")]
    labels += tags if isinstance(tags, list) else []
    is_code = cell.get("cell_type", "code") == "code"
    given = _table(metadata.get("nightrun")).get("given")
    return SavedCell(
        plain_line_ends(text),
        is_code,
        tuple(label for label in labels if isinstance(label, str)),
        given if isinstance(given, str) else "",
    )


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
