"""Writes the pages of one language into its draft: the manual, the lessons and the site's own pages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jinja2
from markupsafe import Markup

from grader.answers import MARKER
from grader.classroom.reading.days import day_label
from grader.labs import Lab, all_labs, data_root
from grader.translation import ENGLISH, Translation, split_markdown, written_placeholders
from nightrun.core.types import HarnessError

from ..building import build, lesson_path
from ..notebook import show
from .diagram import Diagram
from .draft import Draft
from .editor.embedding import Editor
from .install_page import with_install_commands
from .lesson import Lesson
from .links import Links, files_in
from .recording import Recording
from .settings import SOURCES, language_settings


@dataclass(frozen=True)
class Results:
    """Holds the slow parts of a build, which all the languages share. The keys are the labs' slugs."""

    lessons: Sequence[Lesson]
    recordings: Mapping[str, Recording]
    editors: Mapping[str, Editor]

    @property
    def week(self) -> list[Lab]:
        """Return the days that are part of this build."""
        return [each.lab for each in self.lessons if not each.lab.is_challenge]


def add_assets(draft: Draft, labs: Sequence[Lab]) -> None:
    """Write the styles and the scripts, and give the templates the values that the scripts need."""
    for name in files_in(SOURCES / "assets"):
        draft.write(f"assets/{name}", (SOURCES / "assets" / name).read_bytes())
    draft.write("assets/outputs.css", show.stylesheet())
    settings = language_settings(draft.translation.language)
    draft.write("assets/language.css", draft.render("language", settings=settings))
    draft.add_globals(
        scripts=draft.add_scripts(),
        marker=MARKER,
        labels={lab.slug: _label(lab, draft.translation) for lab in labs},
        placeholders=sorted(written_placeholders()),  # a reader may load a notebook of any language
    )


def add_docs(draft: Draft, links: Links) -> None:
    """Write the manual."""
    for path in (path for path in links.site_paths if path.startswith("docs/")):
        if not path.endswith(".md"):
            draft.write(path, (data_root() / path).read_bytes())
            continue
        english = _read_text(path)
        page = links.rewrite(draft.translation.markdown(english), path)
        draft.write(path, with_install_commands(page, draft, links.repository_url))
        _note_original(draft, path, source=english, page=english)


def add_lessons(draft: Draft, links: Links, results: Results) -> None:
    """Write each lesson's page, and the notebook that the page offers for download."""
    diagram = Diagram(draft, all_labs(), SOURCES / "harness.toml")
    for lesson in results.lessons:
        lab, english = lesson.lab, lesson.prose()
        source = f"course/lessons/{lab.slug}.md"
        rewrite = partial(links.rewrite, source=source)
        recording, editor = results.recordings[lab.slug], results.editors.get(lab.slug)
        page = lesson.page(draft, recording, editor, results.week, rewrite)
        if not lab.is_challenge:
            heading = draft.translation.translate("The harness so far")
            page += f"\n\n## {heading}\n\n{draft.embed('output', shown=diagram.on(lab))}"
            english += "\n\n## The harness so far"
        draft.write(links.site_paths[source], f"{page}\n")
        _note_original(
            draft, links.site_paths[source], source=lesson_path(lab).read_text("utf-8"), page=english
        )
        draft.write(f"notebooks/{lab.slug}.ipynb", build.student_notebook_text(lab, draft.translation))


def add_own_pages(draft: Draft, links: Links, results: Results) -> None:
    """Render the templates under site/pages. They can show the lessons' results."""
    translation, week = draft.translation, [draft.translation.lab(lab) for lab in results.week]
    diagram = Diagram(draft, all_labs(), SOURCES / "harness.toml")
    variables = {
        "result": partial(_result, draft, results.recordings),
        "has_editor": bool(results.editors),
        "labs": [translation.lab(lab) for lab in all_labs()],
        "cited_on": lambda url: [lab for lab in week if url in lesson_path(lab).read_text("utf-8")],
        "week": lambda: draft.embed("week", week=week),
        "work": lambda: draft.embed("home_work"),
        "challenges": [translation.lab(each.lab) for each in results.lessons if each.lab.is_challenge],
        "diagram": lambda: draft.player(
            diagram.day_by_day(), translation.translate("The harness, day by day")
        ),
    }
    for source in (path for path in links.site_paths if path.startswith("site/pages/")):
        path, english = links.site_paths[source], _read_text(source)
        draft.write(path, links.rewrite(_fill(translation.markdown(english), source, variables), source))
        if translation.language != ENGLISH:
            _note_original(draft, path, source=english, page=_fill(english, source, variables))


def _result(draft: Draft, recordings: Mapping[str, Recording], slug: str, variable: str) -> str:
    """Embed the runs that a lesson keeps in `variable`."""
    if slug not in recordings:
        notice = draft.translation.translate("This result's day was not part of this build.")
        return draft.embed("output", shown=show.notice(notice))
    if variable not in recordings[slug].results:
        raise HarnessError(
            f"A page in site/pages shows `{variable}`, but {slug} has no runs with that name. "
            "Correct the name in the page."
        )
    return draft.embed("output", shown=Markup(recordings[slug].results[variable]), kind="result")


def _fill(template: str, source: str, variables: Mapping[str, Any]) -> str:
    try:
        return str(jinja2.Template(template, undefined=jinja2.StrictUndefined).render(variables))
    except jinja2.TemplateError as error:
        raise HarnessError(
            f"The Jinja template {source} failed: {error}. Correct the template or its translation."
        ) from error


def _note_original(draft: Draft, path: str, *, source: str, page: str) -> None:
    """Record a translated page's English, and whether most of its `source` has no translation."""
    if draft.translation.language == ENGLISH:
        return
    draft.originals[path] = page
    sections = [text for text, is_prose in split_markdown(source) if is_prose]
    if sum(draft.translation.translate(text) == text for text in sections) > len(sections) / 2:
        draft.untranslated.add(path)


def _label(lab: Lab, translation: Translation) -> str:
    if lab.is_challenge:
        return translation.translate("Challenge {name}").format(name=lab.key)
    return day_label(translation).format(day=lab.day)


def _read_text(path: str) -> str:
    """Read a UTF-8 file, given its path in the repository."""
    try:
        return (data_root() / path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise HarnessError(f"{path} is not UTF-8, at byte {error.start}. Save it as UTF-8.") from error
