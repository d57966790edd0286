"""Collects the input for MkDocs in a temporary folder. Each language has a draft of its own."""

import hashlib
import json
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from grader.translation import UNTRANSLATED, Translation

from ..notebook import show
from ..translating.calls import strings_to_translate
from .frames import Frames


class Draft:
    """Stores the files that MkDocs will read, and the HTML fragments to insert into its pages afterwards.

    One language is at the top of the site, and each other language is in a subfolder. The `top` draft also
    holds the files that all the languages share. In a fragment, an address that starts with `@top/` leads to
    such a file, and an address that starts with `@root/` leads to a file of the page's own language.
    """

    def __init__(
        self, folder: Path, sources: Path, translation: Translation = UNTRANSLATED, top: "Draft | None" = None
    ) -> None:
        self.folder = folder
        self.translation = translation
        self.top: Draft = top or self
        self.subfolder = f"{translation.language}/" if top else ""
        self.fragments: dict[str, str] = {}
        self.originals: dict[str, str] = {}  # the English Markdown of each translated page, by path
        self.untranslated: set[str] = set()  # the paths of the pages that are left in English
        self._sources = sources
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(sources / "templates"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        # For a sentence that contains HTML. The values for its placeholders are escaped.
        self._templates.filters["markup"] = lambda sentence, **values: Markup(sentence).format(**values)
        self.add_globals(translate=translation.translate, language=translation.language, prose=show.prose)

    def write(self, path: str, content: str | bytes) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def add_scripts(self) -> str:
        """Copy site/scripts into the draft, with the translations that scripts need. Return their address.

        The address contains a hash of the scripts, so a browser never mixes cached scripts from two builds.
        """
        files = {path.name: path.read_bytes() for path in sorted(self._sources.glob("scripts/*.js"))}
        scripts = sorted(self._sources.glob("*/*.js")) if self.translation.sections else []
        sentences = (english for script in scripts for english in strings_to_translate(script))
        translations = {english: self.translation.translate(english) for english in sentences}
        files["translations.js"] = f"export default {json.dumps(translations)};\n".encode()
        address = f"scripts/{hashlib.sha256(repr(files).encode()).hexdigest()[:16]}"
        for name, content in files.items():
            self.write(f"{address}/{name}", content)
        return address

    def add_globals(self, **values: Any) -> None:
        """Make these values available in every template."""
        self._templates.globals.update(values)

    def render(self, template: str, **values: Any) -> Markup:
        return Markup(self._templates.get_template(f"{template}.html").render(**values))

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
        self.top.write(path, data)
        first_frame = Markup(frames.first_frame())
        return self.embed("player", frames=frames, first_frame=first_frame, path=path, title=title)
