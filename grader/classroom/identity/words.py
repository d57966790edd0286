"""Splits a file name into words, and separates generic words from words that may identify a person."""

import itertools
import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache

from ...labs import every_lab
from ..files import ARCHIVES
from ..reading.days import day_patterns

ENDINGS = (".ipynb", ".py", ".ipynb.txt", ".ipynb.json", ".py.txt", ".pdf", ".rar", ".7z", *ARCHIVES)

_KINDS = (
    "day|lab|hw|homework|assignment|exercise|ex|task|week|part|version|v|attempt|try|section|sec|tag|jour|dia"
)
_GENERIC_WORDS = f"""{_KINDS}
    |nightrun|course|class|group|submitted|submissions?|downloads?|students|hand|ins?|files?
    |late|final|draft|new|old|copy|of|my|mine|the|and|for|by|from|with|untitled|folder|solutions?|answers?
    |notebooks?|labs|workspace|harness|work|project|code|src|main|master|backups?|scratch|tests?|fixed|updated
    |revised|resubmission|latest|done|completed?|first|second|last|all|export|challenges?|checkpoints?|ipynb|py
    |zip|helpers?|utils|notes|abgaben?|aufgabe|gruppe|devoir|groupe|tarea|grupo|作业|作業|实验|實驗|課題|과제|副本|班|组|[a-z]"""
_GENERIC = re.compile(_GENERIC_WORDS, re.VERBOSE)
_NUMBERED = (
    rf"(?<![^\W\d_])(?:{_KINDS})[-_ ]?\d{{1,2}}(?!\d)",
    r"(?:作业|作業|实验|實驗|課題|과제)\d{0,2}(?!\d)|第[\d一二三四五六七]{1,2}[天次周]",
    r"\(\d{1,2}\)",  # a second copy
    r"(?<!\d)20\d\d[-_.]\d\d[-_.]\d\d(?:[-_ T]\d\d[-_.:]\d\d(?:[-_.:]\d\d)?)?(?!\d)",
)


@dataclass(frozen=True)
class Word:
    text: str
    attached: bool = False  # attached to the previous word, like the 2 in "ada2"


def words(text: str) -> list[Word]:
    """Split the text into words, without case or accents.

    A change between letters, digits and East Asian characters also starts a new word.
    """
    plain = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", text).casefold())
    found, before = [], ""
    for kind, run in itertools.groupby(unicodedata.normalize("NFC", plain), _kind):
        word = "".join(run)
        if kind:
            word = (word.lstrip("0") or "0") if kind == "digit" else word  # spreadsheets drop leading zeros
            found.append(Word(word, attached={before, kind} == {"digit", "letter"}))
        before = kind
    return found


@lru_cache(maxsize=100_000)
def key(text: str) -> str:
    """Normalise a name, so that two spellings of the same name are equal."""
    return joined([word.text for word in words(text)])


def joined(parts: list[str]) -> str:
    """Join the words without spaces. Keep a space between two numbers, because 1 and 2 are not 12."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(parts))


def stem(name: str) -> str:
    """Return the name without its file extension, if that is one of ENDINGS."""
    ending = max((each for each in ENDINGS if name.lower().endswith(each)), key=len, default="")
    return name[: len(name) - len(ending)]


def without_days(text: str) -> str:
    """Remove the lab's name and a copy number: "ada_day1" and "day-01-two-windows - ada (1)" become "ada"."""
    return re.sub(r" ?\(\d{1,2}\)$", "", _lab_names().sub("", text)).strip(" _-.")


def significant_words(text: str) -> list[Word]:
    """Return the words in the text, without any day, version or date."""
    text = re.sub("|".join(_NUMBERED), " ", _lab_names().sub(" ", text), flags=re.IGNORECASE)
    for pattern in day_patterns():
        text = pattern.sub(" ", text)
    return words(text)


def is_generic(word: str) -> bool:
    """Return whether the word is generic, like "homework" or "final", and so cannot identify a person."""
    return bool(_GENERIC.fullmatch(word)) or word in _course_words()


@lru_cache(maxsize=100_000)
def personal_part(text: str) -> str:
    """Return the part of a name that could identify a person. It is empty for "homework 2" or "section-b"."""
    found = significant_words(text)
    if all(is_generic(word.text) or is_count(word.text) for word in found):
        return ""
    return joined([word.text for word in found if len(word.text) == 1 or not is_generic(word.text)])


def is_count(word: str) -> bool:
    """Return whether the word is a year, or a number that is too short to be a student number."""
    return word.isdecimal() and (len(word) < 3 or bool(re.fullmatch(r"20[1-3]\d", word)))


def has_long_number(text: str) -> bool:
    return any(
        word.text.isdecimal() and len(word.text) > 3 and not is_count(word.text)
        for word in significant_words(text)
    )


@cache
def _kind(character: str) -> str:
    if character.isdecimal():
        return "digit"
    if unicodedata.category(character)[0] not in "LM":
        return ""
    return "wide" if unicodedata.east_asian_width(character) == "W" else "letter"


@cache
def _lab_names() -> re.Pattern[str]:
    names = [*(re.escape(lab.name) for lab in every_lab()), r"day[-_ ]?\d{1,2}(?!\d)"]
    return re.compile(rf"(?<![a-z])(?:{'|'.join(names)})(?![a-z](?<=[a-z]{{2}}))", re.IGNORECASE)


@cache
def _course_words() -> set[str]:
    names = (f"{lab.name} {stem(lab.module)} {lab.function}" for lab in every_lab())
    return {word.text for name in names for word in words(name) if not word.text.isdecimal()}
