"""Matches one submission to a student, from its name and its files. Any contradiction prevents the match."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .columns import Column, Kind
from .numbers import number_columns
from .roster import Mention, Roster, is_short, name_words
from .submission import Platform, Submission
from .words import Word, is_count, is_generic, key, personal_part, significant_words, stem

_IDENTITIES = (Kind.NAME, Kind.ID, Kind.EMAIL)


@dataclass(frozen=True)
class Match:
    """The result of matching one submission."""

    students: frozenset[int] = frozenset()  # the owner, or the candidates if there is a doubt
    doubt: str = ""  # why the submission stays unmatched
    by_id: bool = False  # matched by an id, which is unique, unlike a name
    columns: frozenset[Column] = frozenset()
    remark: str = ""
    exact: bool = False  # spelled exactly as in the roster
    manual: bool = False  # matched by the instructor, in the `hand-in` column

    @property
    def owner(self) -> int | None:
        return min(self.students) if len(self.students) == 1 and not self.doubt else None


NOT_LISTED = "Not on the roster."
SEVERAL = "Matches several students on the roster."


class Matcher:
    """Matches each submission to a student, using patterns in the whole download as context."""

    def __init__(self, roster: Roster, submissions: Sequence[Submission]) -> None:
        self._roster = roster
        names = {
            tuple(significant_words(each.name)) for each in submissions if each.platform is Platform.NONE
        }
        uses = Counter(text for found in names for text in {word.text for word in found})
        # Words that appear in most submissions, such as the course's name or the year.
        self._common = {text: count for text, count in uses.items() if count > max(1, len(names) / 2)}
        self._numbers = {
            platform: number_columns(roster, submissions, platform, self._common)
            for platform in (Platform.NONE, Platform.CANVAS, Platform.MOODLE)
        }

    def match(self, submission: Submission) -> Match:
        """Return the student who made this submission, or the candidates and the reason for doubt."""
        if submission.platform is Platform.NONE:
            result = self._by_typed_name(submission.name)
        elif submission.platform is Platform.GRADESCOPE:
            result = self._by_address(submission)
        else:
            result = self._by_platform(submission)
        in_files = self._students_in_file_names(submission)
        everyone = frozenset[int]().union(*in_files)
        if result.owner is None:
            if submission.platform is Platform.ANONYMOUS and len(everyone) == 1 and not result.students:
                return Match(everyone, remark="This anonymous submission was matched by its file name.")
            return replace(result, students=result.students or everyone or self._similar_students(submission))
        if submission.platform is Platform.NONE and any(result.owner not in each for each in in_files):
            return Match(result.students | everyone, "The files are named after a different student.")
        return result

    def _by_platform(self, submission: Submission) -> Match:
        """Match a name that a platform generated.

        A platform uses complete names, so a part does not match.
        """
        columns, named = self._roster.match_full_name(
            submission.name, submission.platform is not Platform.BLACKBOARD
        )
        numbers = self._numbers.get(submission.platform, [])
        numbered = self._roster.numbered(numbers, [submission.number, *submission.other_numbers])
        if not (numbers and submission.number):
            by_id = any(column.kind is not Kind.NAME for column in columns)
            if not named:
                return Match(named, NOT_LISTED, by_id, columns)
            return Match(named, SEVERAL if len(named) > 1 else "", by_id, columns)
        if len(numbered) != 1:
            differs = f"The number {submission.number} from {submission.platform.value} is not on the roster."
            return Match(numbered or named, SEVERAL if numbered else differs if named else NOT_LISTED)
        if numbered <= named or (not named and self._name_is_compatible(submission, min(numbered))):
            return Match(numbered, by_id=True, columns=columns | frozenset(numbers))
        return Match(numbered | named, "The name and the number belong to different students.")

    def _by_address(self, submission: Submission) -> Match:
        """Match a Gradescope submission by email address or id.

        Use the name only if the roster has no addresses.
        """
        found = [
            self._roster.match_full_name(each, False)
            for each in (submission.number, *submission.other_numbers)
        ]
        students = frozenset[int]().union(*(students for _, students in found))
        if len(students) > 1:
            return Match(students, SEVERAL)
        if students:
            return Match(students, by_id=True, columns=frozenset[Column]().union(*(own for own, _ in found)))
        result = self._by_platform(submission)
        if result.owner is not None and submission.number and self._roster.values(result.owner, Kind.EMAIL):
            return Match(result.students, f"The email address {submission.number} is not on the roster.")
        return result

    def _name_is_compatible(self, submission: Submission, student: int) -> bool:
        """Return whether the submission's name is compatible with the student that its number matches."""
        names = self._roster.values(student, Kind.NAME)
        hidden = f"{key(submission.name)}{submission.number}" in map(
            key, self._roster.values(student, Kind.PARTICIPANT)
        )
        if hidden or not names or not key(submission.name):
            return True
        # Canvas drops letters that are not ASCII, and a roster may leave out a middle name.
        spelled = [word.encode("ascii", "ignore").decode() or word for word in name_words(names)]
        return sum(word in key(submission.name) for word in spelled) >= min(2, len(spelled))

    def _by_typed_name(self, name: str) -> Match:
        """Match a file name or a folder name that a student typed."""
        columns, whole = self._roster.match_full_name(name, prefer_names=False)
        if len(whole) == 1:
            exact = name in self._roster.values(min(whole), *_IDENTITIES)
            by_id = any(column.kind is not Kind.NAME for column in columns)
            return Match(whole, "", by_id, columns, exact=exact)
        if whole:
            return Match(whole, SEVERAL, columns=columns)
        found = significant_words(name)
        mentions = [each for each in self._roster.mentions(found) if not self._is_common(found, each)]
        if any(not is_short(found, each) for each in mentions) and not self._numbers[Platform.NONE]:
            mentions = [each for each in mentions if not is_short(found, each)]
        spans: dict[tuple[int, int], frozenset[int]] = {}
        for each in mentions:
            spans[each.start, each.end] = spans.get((each.start, each.end), frozenset()) | each.students
        if not spans:
            return Match(doubt=NOT_LISTED)
        agreed = frozenset.intersection(*spans.values())
        if not agreed:
            return Match(frozenset[int]().union(*spans.values()), "The name mentions different students.")
        if len(agreed) > 1:
            return Match(agreed, SEVERAL)
        mentions = [each for each in mentions if each.students & agreed]
        if stray := self._unexplained(found, mentions, min(agreed)):
            if all(is_short(found, each) for each in mentions):
                return Match(doubt=NOT_LISTED)
            return Match(agreed, f"The name contains “{stray}”, which does not match the roster.")
        by_id = any(each.column.kind is not Kind.NAME for each in mentions)
        return Match(agreed, "", by_id, frozenset(each.column for each in mentions))

    def _unexplained(self, found: Sequence[Word], mentions: Sequence[Mention], student: int) -> str:
        """Return a word that suggests another person, such as a different number or name.

        Return "" if there is none.
        """
        roster = self._roster
        used = {at for each in mentions for at in range(each.start, each.end)}
        own = name_words(roster.values(student, *_IDENTITIES))
        rest = [word.text for at, word in enumerate(found) if at not in used and word.text not in own]
        rest = [text for text in rest if text not in self._common and not is_generic(text)]
        names = name_words(roster.values(student, Kind.NAME))
        texts = {word.text for word in found}
        named = any(each.column.kind is Kind.NAME for each in mentions) or (bool(names) and names <= texts)
        ids = [each for each in mentions if each.column.kind is not Kind.NAME]
        if named and ids:
            return ""
        if any(not is_short(found, each) and found[each.start].text.isdecimal() for each in ids):
            # Only another name, in the same writing system as the roster, can contradict a student number.
            foreign = (
                x for x in rest if not x.isdecimal() and not any(name in x for name in names if len(name) > 1)
            )
            return next((x for x in foreign if any(x.isascii() == name.isascii() for name in names)), "")
        lengths = {len(key(column.of(roster.rows[student]))) for column in self._numbers[Platform.NONE]}
        for text in rest:
            if not text.isdecimal() or (ids and not is_count(text)):
                return text
            if lengths and (len(text) in lengths or not is_count(text)):
                return text
        # "ada_k" matches the username "ada" only if that student's surname begins with k.
        letters = (word.text for at, word in enumerate(found) if at not in used and len(word.text) == 1)
        initials = {word[0] for word in own} | self._common.keys()
        return next((x for x in letters if ids and x.isalpha() and x.isascii() and x not in initials), "")

    def _is_common(self, found: Sequence[Word], mention: Mention) -> bool:
        """Return whether the mention is a generic word, or a number that most submissions contain."""
        texts = [word.text for word in found[mention.start : mention.end]]
        is_everywhere = all(self._common.get(text, 0) > 2 for text in texts)
        return (is_everywhere and any(map(str.isdecimal, texts))) or (
            len(texts) == 1 and is_generic(texts[0])
        )

    def _students_in_file_names(self, submission: Submission) -> list[frozenset[int]]:
        """Return the students that each file or folder in the submission is clearly named after."""
        in_files = []
        for part in {stem(part) for file in submission.files[:200] for part in file.parts[-2:]}:
            found = significant_words(part) if personal_part(part) else []
            plain = [
                each.students
                for each in self._roster.mentions(found)
                if not is_short(found, each)
                and not is_count(found[each.start].text)
                and (
                    each.end - each.start > 1
                    or not found[each.start].text.isalpha()
                    or each.column.kind is Kind.NAME
                )
            ]
            if plain:
                in_files.append(frozenset[int]().union(*plain))
        return in_files

    def _similar_students(self, submission: Submission) -> frozenset[int]:
        """Return up to three students whose names contain this name, as candidates for an unmatched
        submission.
        """
        own = {word.text for word in significant_words(submission.name) if word.text.isalpha()}
        own = {text for text in own if not is_generic(text) and text not in self._common}
        alike = self._roster.with_words(own)
        return frozenset(alike if len(alike) <= 3 else ())
