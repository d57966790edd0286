"""Building blocks for a cell's output: plain HTML that needs no kernel. Every string is escaped."""

import difflib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from markupsafe import Markup, escape

Tone = Literal["good", "bad", "warn", "info", "other", "muted"]


@cache
def stylesheet() -> str:
    """Return style.css on one line, without its comments."""
    css = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    return " ".join(re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL).split())


@dataclass(frozen=True, repr=False)
class Block:
    """A piece of HTML that is safe to show. Blocks can contain blocks. A cell displays its last value."""

    html: Markup

    def __html__(self) -> str:
        return self.html

    def _repr_html_(self) -> str:
        # The two `ignore` classes keep MathJax from reading a pair of dollar signs as a formula.
        return (
            f"<style data-nightrun>{stylesheet()}</style>"
            f'<div class="nr tex2jax_ignore mathjax_ignore">{self.html}</div>'
        )

    def __repr__(self) -> str:
        return Markup(self.html.replace(Markup("><"), Markup("> <"))).striptags()


class Shown(ABC):
    """A base class for results that are displayed as their `block`, in a cell or inside another block."""

    @abstractmethod
    def block(self) -> Block: ...

    def __html__(self) -> str:
        return self.block().html

    def _repr_html_(self) -> str:
        return self.block()._repr_html_()

    def __repr__(self) -> str:
        return repr(self.block())


def html(template: str, *values: object) -> Block:
    """Return a block from your own markup. Each `{}` is replaced by an escaped value or by a block."""
    return Block(Markup(template).format(*values))


def join(parts: Iterable[object]) -> Block:
    """Return the parts joined into one block, with no separator."""
    return Block(Markup().join(escape(part) for part in parts))


def stack(*parts: object) -> Block:
    """Return the parts one above the other. Parts that are None are left out."""
    rows = (html("<div>{}</div>", part) for part in parts if part is not None)
    return html('<div class="nr-stack">{}</div>', join(rows))


def columns(*parts: object) -> Block:
    """Return the parts side by side. On a narrow screen, they appear one above the other."""
    return html('<div class="nr-columns">{}</div>', join(html("<div>{}</div>", part) for part in parts))


def prose(words: str) -> Block:
    """Return a sentence as a block. Text in `backticks` is shown as code."""
    pieces = re.split(r"`([^`\n]+)`", words)
    return join(html("<code>{}</code>", piece) if at % 2 else piece for at, piece in enumerate(pieces))


def notice(words: str, tone: Tone = "info") -> Block:
    """Return a message in a coloured box."""
    return html('<div class="nr-notice nr-{}">{}</div>', tone, prose(words))


def caption(words: str) -> Block:
    """Return a line of small, grey text."""
    return html('<div class="nr-caption">{}</div>', prose(words))


def chip(label: object, tone: Tone = "info") -> Block:
    """Return a small, coloured label."""
    return html('<span class="nr-chip nr-{}">{}</span>', tone, label)


def fold(summary: str, *parts: object) -> Block:
    """Return a section that shows only `summary` until the reader opens it."""
    return html("<details><summary>{}</summary>{}</details>", prose(summary), stack(*parts))


def panel(body: Block, title: str, aside: str = "", *, height: int | None = None, end: bool = False) -> Block:
    """Return a box with a title.

    It scrolls if it has more than `height` lines, and starts at the end if `end`.
    """
    heading = html('<div class="nr-title"><span>{}</span>{}</div>', aside, title) if title else ""
    limit = f"max-height:{height * 18 + 17}px" if height else ""
    return html(
        '<div class="nr-panel">{}<div class="nr-body{}" style="{}" tabindex="0">{}</div></div>',
        *(heading, " nr-end" if end else "", limit, body),
    )


def text(content: str, title: str = "", *, mark: str = "", height: int = 18, end: bool = False) -> Block:
    """Return the exact text in a panel. Matches of the regular expression `mark` are highlighted."""
    parts: list[object] = []
    done = 0
    for found in re.finditer(mark, content, re.MULTILINE) if mark else ():
        parts += [content[done : found.start()], html("<mark>{}</mark>", found[0])]
        done = found.end()
    # A browser drops the first newline after <pre>. Add one, so that the content loses nothing.
    body = html("<pre>\n{}</pre>", join([*parts, content[done:]]))
    return panel(body, title, f"{len(content):,} characters", height=height, end=end)


def diff(before: str, after: str, title: str = "", *, context: int = 3) -> Block:
    """Return the lines that differ, with removed lines in red and added lines in green."""
    tones = {"-": "bad", "+": "good"}
    changed = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=context, lineterm=""))[3:]
    lines = (
        html('<mark class="nr-{}">{}</mark>\n', tones[line[0]], line)
        if line[0] in tones
        else html("{}\n", " ⋮" if line.startswith("@@") else line)
        for line in changed
    )
    body = join(lines) if changed else "No line differs."
    return panel(html('<pre class="nr-code">{}</pre>', body), title, height=24)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Block:
    """Return a table whose cells are strings, numbers or blocks. Columns of numbers are aligned right."""
    body = [list(row) for row in rows]
    numeric = [all(type(row[at]) in (int, float) for row in body) for at in range(len(header))]

    def line(tag: str, cells: Sequence[object]) -> Block:
        template = f'<{tag} class="{{}}">{{}}</{tag}>'
        pairs = zip(numeric, cells, strict=True)
        return html(
            "<tr>{}</tr>", join(html(template, "nr-number" if right else "", cell) for right, cell in pairs)
        )

    return html(
        '<div class="nr-scroll"><table><thead>{}</thead><tbody>{}</tbody></table></div>',
        line("th", header),
        join(line("td", row) for row in body),
    )
