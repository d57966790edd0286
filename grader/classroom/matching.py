"""Matches each submission to a student on the roster, or leaves it unmatched."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from nightrun.core.types import HarnessError

from ..labs import every_lab
from .identity.columns import Kind
from .identity.matcher import Match, Matcher
from .identity.roster import Roster
from .identity.submission import Platform, Submission, merged, on_different_days
from .identity.words import key
from .marks import UNMATCHED


@dataclass(frozen=True)
class Matching:
    """The result of matching the submissions to a roster."""

    roster: Roster
    students: list[Submission]  # one for each row of the roster. An absent student's has no files
    unmatched: list[Submission]
    waiting: set[str]  # the students who may own one of the unmatched submissions
    notices: list[str]


def match(roster: Roster, submissions: Sequence[Submission], groups: str | None = None) -> Matching:
    """Match the submissions to the roster.

    `groups` is the heading of a column. Students with the same value in that column share a submission.
    """
    matcher, teams = Matcher(roster, submissions), _groups(roster, groups)
    manual, moodle_teams = _manual_matches(roster), teams or _moodle_groups(roster)
    results = [
        manual.get(" ".join(each.student.split()))
        or _as_group(roster, each, moodle_teams if each.platform is Platform.MOODLE else teams)
        or matcher.match(each)
        for each in submissions
    ]
    _unmatch_duplicates(submissions, results)
    labels = _labels(roster, results)
    owned, unmatched, waiting, taken = defaultdict(list), [], set(), set(labels)
    for submission, result in zip(submissions, results, strict=True):
        if not result.doubt:
            for student in result.students:
                owned[student].append(replace(submission, notes=[result.remark] if result.remark else []))
            continue
        candidates = [labels[student] for student in sorted(result.students)]
        waiting |= set(candidates)
        name = f"{submission.student}{UNMATCHED}" if submission.student in taken else submission.student
        note = _note(name, result.doubt, candidates)
        unmatched.append(replace(submission, student=name, notes=[note, *submission.notes]))
    for team in teams.values():
        _share(team, owned, labels)
    students = [
        replace(merged(owned[at]), student=label) if owned[at] else Submission(label)
        for at, label in enumerate(labels)
    ]
    for student_submission, row in zip(students, roster.rows, strict=True):
        if roster.of_kind(Kind.PARTICIPANT):  # Moodle records lateness only in its worksheet
            late = (
                re.search(r"([^-]*\d[^-]*) late\b", cell)
                for cell in row.cells
                if cell.startswith("Submitted")
            )
            student_submission.notes += [f"Submitted late, by {found[1].strip()}." for found in late if found]
    notices = list(roster.notices)
    if submissions and len(unmatched) == len(submissions):
        notices.append(
            f"No submission matches a student in {roster.path}. For example, the roster has {labels[0]!r}, "
            f"and a submission is called {submissions[0].student!r}. Choose the right column with "
            "--id-column or --name-column, or add a column `hand-in` with the submissions' names."
        )
        waiting = taken
    return Matching(roster, students, unmatched, waiting, notices)


def _note(name: str, doubt: str, candidates: Sequence[str]) -> str:
    if not candidates:
        return doubt
    shown = " or ".join(candidates[:5])
    if len(candidates) > 5:
        shown += " or others"
    advice = f"To match it, add a column `hand-in` to the roster, and put “{name}” in the student's row."
    return f"{doubt} It may be the work of {shown}. {advice}"


def _manual_matches(roster: Roster) -> dict[str, Match]:
    """Return the matches that the `hand-in` column sets. A cell may list several, separated by semicolons."""
    students = defaultdict(set)
    for column in roster.of_kind(Kind.HAND_IN):
        for student, row in enumerate(roster.rows):
            for name in (column.of(row), *column.of(row).split(";")):
                students[name.strip().removeprefix("'").removesuffix(UNMATCHED)].add(student)
    return {name: Match(frozenset(own), by_id=True, manual=True) for name, own in students.items() if name}


def _groups(roster: Roster, heading: str | None) -> dict[str, list[int]]:
    """Return the students in each group, by the value in the column with this heading."""
    if heading is None:
        return {}
    headings = roster.header.cells if roster.header else ()
    if key(heading) not in map(key, headings):
        raise HarnessError(
            f"{roster.path} has no column {heading!r}. Its columns are: {', '.join(headings) or 'none'}."
        )
    return _by_value(roster, [*map(key, headings)].index(key(heading)))


def _by_value(roster: Roster, place: int) -> dict[str, list[int]]:
    students = defaultdict(list)
    for student, row in enumerate(roster.rows):
        if value := key(row[place]):
            students[value].append(student)
    return students


def _moodle_groups(roster: Roster) -> dict[str, list[int]]:
    """Return the groups from a column with a heading such as "Group".

    Moodle names a group's submission after the group, so it does not need --groups.
    """
    headings = roster.header.cells if roster.header else ()
    places = (at for at, heading in enumerate(headings) if re.match("gr[ou]+p|team", key(heading)))
    return next((_by_value(roster, place) for place in places), {})


def _as_group(roster: Roster, submission: Submission, teams: dict[str, list[int]]) -> Match | None:
    if roster.match_full_name(submission.name, prefer_names=True)[1]:
        return None
    team = teams.get(key(submission.name))
    return Match(frozenset(team), remark=f"Submitted for the group {submission.name}.") if team else None


def _unmatch_duplicates(submissions: Sequence[Submission], results: list[Match]) -> None:
    """Unmatch the submissions that match the same student but could come from different people."""
    claims = defaultdict(list)
    for at, result in enumerate(results):
        for student in () if result.doubt else result.students:
            claims[student].append(at)
    for duplicates in (each for each in claims.values() if len(each) > 1):
        certain = [at for at in duplicates if results[at].manual] or [
            at for at in duplicates if results[at].by_id
        ]
        names = [submissions[at].name for at in certain]
        if len({*map(key, names)}) < len({*names}) and not results[certain[0]].manual:
            # If usernames differ only in case or punctuation, keep the one that is spelled as in the roster.
            certain = [at for at in certain if results[at].exact]
        numbers = {submissions[at].number for at in duplicates if submissions[at].platform is Platform.CANVAS}
        if len(certain) < len(duplicates) and (
            len(numbers) > 1 or not on_different_days([submissions[at] for at in duplicates], every_lab())
        ):
            for at in set(duplicates) - set(certain):
                results[at] = Match(results[at].students, "Another submission matches the same student.")


def _share(team: Sequence[int], owned: dict[int, list[Submission]], labels: Sequence[str]) -> None:
    """Share a group's submission with the members who submitted nothing, if exactly one member submitted."""
    authors = [student for student in team if owned[student]]
    for student in set(team) - set(authors):
        if len(authors) == 1:
            note = f"Submitted for the group by {labels[authors[0]]}."
            owned[student] = [replace(each, notes=[note]) for each in owned[authors[0]]]
        elif authors:
            note = "Several members of the group submitted work, so no submission was shared."
            owned[student] = [Submission("", notes=[note])]


def _labels(roster: Roster, results: Sequence[Match]) -> list[str]:
    """Return each student's name in the results, from the column that matches the most submissions.

    If two students have the same name, other columns are added.
    """
    matches = Counter(column for result in results for column in result.columns)
    columns = [each for each in roster.columns if each.kind is not Kind.HAND_IN] or list(roster.columns)
    best = max(columns, key=lambda column: (matches[column], all(map(column.of, roster.rows))))
    values = [
        [*dict.fromkeys(filter(None, (each.of(row) for each in (best, *columns))))] for row in roster.rows
    ]
    uses = Counter(own[0] for own in values if own)
    return [
        own[0]
        if own and uses[own[0]] == 1
        else f"{''.join(own[:1])} ({', '.join(own[1:]) or f'row {row.line}'})"
        for own, row in zip(values, roster.rows, strict=True)
    ]
