"""Translation files, on a made-up language whose text is the English in capitals."""

from dataclasses import replace

import pytest

from course.translating.files import problems, updated_files
from course.translating.sources import Source
from grader import translation
from grader.labs import find_lab
from grader.translation import Section, Translation, read_sections, source_hash, split_markdown
from nightrun.core.types import HarnessError

LESSON = """\
# A title

Some prose.

```python
# not a heading
print("code")
```

More [prose](other.md).

```sh
# not a heading either
```

<!-- only: page -->
On the page.
<!-- end only -->

## A heading
The end.
"""
SOURCES = {"day.md": [Source("hint 1", "First."), Source("hint 2", "Second, with {number}.")]}


def prose_of(markdown):
    return [text for text, is_prose in split_markdown(markdown) if is_prose]


def write(folder, *sections, name="day.md"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text("\n".join(each.written() for each in sections), encoding="utf-8")


def section(label, english, text):
    return Section(label, source_hash(english), text)


def update(folder, sources):
    for path, text in updated_files(folder, sources).items():
        path.write_text(text, encoding="utf-8")


def test_a_page_is_split_at_headings_code_cells_and_markers_and_nothing_is_lost():
    assert "".join(text for text, _ in split_markdown(LESSON)) == LESSON
    assert prose_of(LESSON) == [
        "# A title\n\nSome prose.",
        "More [prose](other.md).\n\n```sh\n# not a heading either\n```",
        "On the page.",
        "## A heading\nThe end.",
    ]


def test_only_prose_is_translated_and_changed_english_is_shown_in_english():
    capitals = Translation("xx", {source_hash(text): text.upper() for text in prose_of(LESSON)})
    page = capitals.markdown(LESSON.replace("The end.", "A new end.").replace("Some prose", "Some\nprose"))
    assert page.startswith('# A TITLE\n\nSOME PROSE.\n\n```python\n# not a heading\nprint("code")\n```\n')
    assert page.endswith("<!-- only: page -->\nON THE PAGE.\n<!-- end only -->\n\n## A heading\nA new end.\n")


def test_a_translated_quiz_has_the_same_correct_options():
    lab = find_lab(1)
    option = next(each for each in lab.quiz[0].options if each.correct)
    texts = {lab.hints[2]: "hint", option.text: "option", option.why: "why"}
    translated = Translation("xx", {source_hash(english): text for english, text in texts.items()}).lab(lab)
    assert translated.hints == (*lab.hints[:2], "hint")
    assert [(each.text, each.why) for each in translated.quiz[0].options if each.correct] == [
        ("option", "why")
    ]
    assert replace(translated, hints=lab.hints, quiz=lab.quiz) == lab


def test_a_new_language_needs_only_text_files(tmp_path, monkeypatch):
    monkeypatch.setattr(translation, "translations_folder", lambda: tmp_path)
    load = translation.load_translation.__wrapped__
    with pytest.raises(HarnessError, match=r"no language 'xx'.*en \(English\)"):
        load("xx")
    folder = tmp_path / "xx"
    folder.mkdir()
    (folder / "language.toml").write_text('name = "Capitals"')
    update(folder, SOURCES)
    assert [each.endswith("it is not translated.") for each in problems(folder, SOURCES)] == [True, True]

    text = (folder / "day.md").read_text().replace(", to translate -->\nFirst.", " -->\nFIRST.")
    (folder / "day.md").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))  # as Notepad saves it
    assert translation.languages() == {"en": "English", "xx": "Capitals"}
    assert load("xx").translate("First.") == "FIRST."
    assert list(problems(folder, SOURCES)) == ['translations/xx/day.md, "hint 2": it is not translated.']


def test_a_section_whose_english_changed_is_named_and_its_translation_is_kept(tmp_path):
    folder = tmp_path / "xx"
    second = section("hint 2", "Second, with {number}.", "SECOND, {number}.")
    write(folder, section("hint 1", "The old first.", "OLD."), second, section("hint 3", "Gone.", "GONE."))
    expected = [
        'translations/xx/day.md, "hint 1": its English has changed.',
        'translations/xx/day.md, "hint 3": its English has changed or been removed.',
    ]
    assert list(problems(folder, SOURCES)) == expected
    update(folder, SOURCES)
    assert [each.text for each in read_sections(folder / "day.md")] == [
        "First.",
        "OLD.",
        second.text,
        "GONE.",
    ]
    assert list(problems(folder, SOURCES)) == expected


def test_an_unfinished_draft_survives_a_change_of_its_english(tmp_path):
    folder = tmp_path / "xx"
    drafts = [section("hint 1", "Old.", "HALF done."), section("hint 2", "Untouched.", "Untouched.")]
    write(folder, *(replace(each, is_translated=False) for each in drafts))
    update(folder, SOURCES)
    texts = [each.text for each in read_sections(folder / "day.md")]
    assert texts == ["First.", "HALF done.", "Second, with {number}."]


@pytest.mark.parametrize(
    ("english", "translated", "named"),
    [
        (
            "Step {number}.",
            "STEP {nombre}.",
            ["missing the placeholder {number}", "extra placeholder {nombre}"],
        ),
        ("## A heading\n\nText.", "A HEADING\n\nTEXT.", ["missing the heading ##"]),
        ("See [this](a.md#b).", "SEE THIS.", ["missing the link to a.md#b"]),
        ("Text.", "TEXT.\n\n```python\nx\n```", ["extra code block ```python", "extra code block ```"]),
    ],
)
def test_a_translation_with_another_form_is_reported(tmp_path, english, translated, named):
    write(tmp_path, section("part 1", english, translated))
    found = list(problems(tmp_path, {"day.md": [Source("part 1", english)]}))
    assert len(found) == len(named) and all(words in line for words, line in zip(named, found, strict=True))


@pytest.mark.parametrize(
    ("content", "named"), [("第一".encode("gbk"), "not UTF-8"), (b"Hello", "first marker")]
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, content, named):
    (tmp_path / "day.md").write_bytes(content)
    with pytest.raises(HarnessError, match=f"day.md .*{named}"):
        read_sections(tmp_path / "day.md")
