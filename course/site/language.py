"""Makes MkDocs and its theme use a draft's language, and adds the switch between the languages."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, event_priority

from grader.translation import ENGLISH, languages

from .anchors import with_english_anchors
from .draft import Draft
from .settings import language_settings

_ARTICLE = '<article class="md-content__inner md-typeset"'


class Language(BasePlugin):  # type: ignore[type-arg,no-untyped-call]
    """Translates the parts of the site that MkDocs supplies. `drafts` are all the languages of this build."""

    def __init__(self, draft: Draft, drafts: Sequence[Draft]) -> None:
        self._draft = draft
        self._drafts = drafts
        self._language = draft.translation.language
        self._translate = draft.translation.translate
        self._to_top = "../" if draft.subfolder else ""

    @event_priority(100)  # before the search reads the theme's language
    def on_config(self, config: Any) -> None:
        """Translate the texts of mkdocs.yml, and choose the theme's own words."""
        words = f"partials/languages/{self._language}.html"
        if any(Path(folder, words).is_file() for folder in config.theme.dirs):
            config.theme["language"] = self._language
        if separator := language_settings(self._language).search_separator:
            config.plugins["material/search"].config.separator = separator
        config.site_description = self._translate(config.site_description)
        config.copyright = self._translate(config.copyright)
        for palette in config.theme["palette"]:
            palette["toggle"]["name"] = self._translate(palette["toggle"]["name"])
        config.nav = self._translated_navigation(config.nav)
        # The theme shows site/overrides/partials/alternate.html if this is true. With the usual list, the
        # theme would switch by reading each language's sitemap, which is empty without --site-url.
        config.extra["alternate"] = len(self._drafts) > 1

    def _translated_navigation(self, entry: Any) -> Any:
        """Translate the titles in the navigation. A page in English gets a translated title too."""
        if isinstance(entry, list):
            return [self._translated_navigation(each) for each in entry]
        if isinstance(entry, dict):
            return {
                self._translate(title): content
                if isinstance(content, str)
                else self._translated_navigation(content)
                for title, content in entry.items()
            }
        if entry in self._draft.untranslated and (
            title := re.search(r"(?m)^# (.+)", self._draft.originals[entry])
        ):
            return {self._translate(title[1]).replace("`", ""): entry}
        return entry

    def on_env(self, env: Any, /, **_: Any) -> None:
        """Give the templates in site/overrides their values."""
        names = languages()
        env.globals.update(
            translate=self._translate,
            language=self._language,
            untranslated=self._draft.untranslated,
            editions=[
                (each.translation.language, names[each.translation.language], self._to_top + each.subfolder)
                for each in self._drafts
            ],
        )

    def on_page_markdown(self, markdown: str, /, *, page: Any, config: Any, **_: Any) -> str:
        """Give a translated page its English anchors."""
        if (english := self._draft.originals.get(page.file.src_uri)) is None:
            return markdown
        try:
            return with_english_anchors(markdown, english, config.mdx_configs["toc"])
        except ValueError as error:
            raise PluginError(
                f"The translation of {page.file.src_uri} is wrong: {error}. "
                f"Run `course translate {self._language}` to see which section differs."
            ) from error

    def on_page_context(self, context: Any, /, *, page: Any, config: Any, **_: Any) -> None:
        """Make the theme keep one choice of light or dark for all the languages."""
        config.extra["scope"] = "../" * page.url.count("/") + self._to_top or "."

    def on_post_page(self, html: str, /, *, page: Any, **_: Any) -> str:
        """Mark the page's language, even if the theme has no words for that language."""
        if page.file.src_uri in self._draft.untranslated:
            html = html.replace(_ARTICLE, f'{_ARTICLE} lang="{ENGLISH}"', 1)
        return html.replace(f'<html lang="{ENGLISH}"', f'<html lang="{self._language}"', 1)
