"""The translations that the course ships. `course verify` checks that they are complete and current."""

import re

import pytest
from markdown_it import MarkdownIt

from course.translating.sources import SHOWN_CODE, english_sources
from grader.translation import ENGLISH, languages, load_translation

TRANSLATED = [code for code in languages() if code != ENGLISH]


@pytest.fixture(scope="module")
def sources():
    return [
        (f"{name}, {each.label}", each.text) for name, found in english_sources().items() for each in found
    ]


def figures(text):
    """Numbers of one digit are often written as words, so only the longer ones are compared."""
    return set(re.findall(r"\d\d+(?:\.\d+)?|\d\.\d+", re.sub(r"(?<=\d),(?=\d{3})", "", text)))


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_figure_of_the_english_is_in_the_translation(language, sources):
    translate = load_translation(language).translate
    prose = [(where, english) for where, english in sources if SHOWN_CODE not in where]
    lost = {where: figures(english) - figures(translate(english)) for where, english in prose}
    assert {where: numbers for where, numbers in lost.items() if numbers} == {}


@pytest.mark.parametrize("language", TRANSLATED)
def test_no_bold_text_shows_its_asterisks(language, sources):
    translate, markdown = load_translation(language).translate, MarkdownIt("commonmark")
    broken = [
        where
        for where, english in sources
        for block in markdown.parse(translate(english))
        if any(each.type == "text" and "**" in each.content for each in block.children or ())
    ]
    assert broken == []
