"""Collects the input for MkDocs in a temporary folder."""

import hashlib
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ..notebook import show
from .frames import Frames


class Draft:
    """Stores the files that MkDocs will read, and the HTML fragments to insert into its pages afterwards."""

    def __init__(self, folder: Path, sources: Path) -> None:
        self.folder = folder
        self.fragments: dict[str, str] = {}
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(sources / "templates"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    def write(self, path: str, content: str | bytes) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def add_scripts(self, folder: Path) -> str:
        """Copy the scripts into the draft, and return their folder's address.

        The address contains a hash of the scripts, so a browser never mixes cached scripts from two builds.
        """
        files = {path.name: path.read_bytes() for path in sorted(folder.glob("*.js"))}
        address = f"scripts/{hashlib.sha256(repr(files).encode()).hexdigest()[:16]}"
        for name, content in files.items():
            self.write(f"{address}/{name}", content)
        return address

    def add_globals(self, **values: Any) -> None:
        """Make these values available in every template."""
        self._templates.globals.update(values)

    def render(self, template: str, **values: Any) -> Markup:
        return Markup(self._templates.get_template(f"{template}.html").render(prose=show.prose, **values))

    def embed(self, template: str, **values: Any) -> str:
        """Render a template, and return a placeholder for it to put in a page's Markdown.

        The HTML replaces the placeholder after MkDocs has run, because the Markdown parser would damage it.
        """
        placeholder = f"<!--fragment {len(self.fragments)}-->"
        self.fragments[placeholder] = self.render(template, **values)
        return placeholder

    def player(self, frames: Frames, title: str = "") -> str:
        """Embed a widget's controls and first frame, and write all frames to a file for the page to load."""
        data = frames.model_dump_json()
        path = f"frames/{hashlib.sha256(data.encode()).hexdigest()[:16]}.json"
        self.write(path, data)
        first_frame = Markup(frames.first_frame())
        return self.embed("player", frames=frames, first_frame=first_frame, path=path, title=title)
