"""The files that MkDocs will read, and the HTML that goes into its pages afterwards."""

import hashlib
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ..notebook import show
from .frames import Frames


class Draft:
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
        """Copy the scripts to an address that changes with them, so that no browser mixes two builds."""
        files = {path.name: path.read_bytes() for path in sorted(folder.glob("*.js"))}
        address = f"scripts/{hashlib.sha256(repr(files).encode()).hexdigest()[:16]}"
        for name, content in files.items():
            self.write(f"{address}/{name}", content)
        return address

    def offer(self, **values: Any) -> None:
        """Make these values known to every template."""
        self._templates.globals.update(values)

    def render(self, template: str, **values: Any) -> Markup:
        return Markup(self._templates.get_template(f"{template}.html").render(prose=show.prose, **values))

    def embed(self, template: str, **values: Any) -> str:
        """A line of Markdown that the template will replace. Markdown would mangle the HTML itself."""
        placeholder = f"<!--fragment {len(self.fragments)}-->"
        self.fragments[placeholder] = self.render(template, **values)
        return placeholder

    def player(self, frames: Frames, title: str = "") -> str:
        """The opening frame goes into the page. The rest is fetched when a control is first used."""
        data = frames.model_dump_json()
        path = f"frames/{hashlib.sha256(data.encode()).hexdigest()[:16]}.json"
        self.write(path, data)
        return self.embed("player", frames=frames, opening=Markup(frames.opening()), path=path, title=title)
