"""Giving each hand-in to its student on the roster, or to nobody."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from nightrun.core.types import HarnessError

from ..labs import every_lab
from .identity.class_list import ClassList
from .identity.columns import Kind
from .identity.evidence import Evidence, Finding
from .identity.hand_in import HandIn, Platform, merged, on_different_days
from .identity.words import key
from .marks import UNMATCHED


@dataclass(frozen=True)
class Enrolment:
    roster: ClassList
    students: list[HandIn]  # one for each of the roster's rows, with no files if need be
    unmatched: list[HandIn]
    waiting: set[str]  # the students whose work an unmatched hand-in may be
    notices: list[str]


def match(roster: ClassList, hand_ins: Sequence[HandIn], groups: str | None = None) -> Enrolment:
    """`groups` is the heading of the column in which those who hand in together have the same value."""
    evidence, teams = Evidence(roster, hand_ins), _teams(roster, groups)
    settled, moodle_teams = _settled(roster), teams or _moodle_teams(roster)
    findings = [
        settled.get(" ".join(each.student.split()))
        or _as_group(roster, each, moodle_teams if each.platform is Platform.MOODLE else teams)
        or evidence.judge(each)
        for each in hand_ins
    ]
    _resolve_rivals(hand_ins, findings)
    labels = _labels(roster, findings)
    owned, unmatched, waiting, taken = defaultdict(list), [], set(), set(labels)
    for hand_in, finding in zip(hand_ins, findings, strict=True):
        if not finding.doubt:
            for student in finding.students:
                owned[student].append(replace(hand_in, notes=[finding.remark] if finding.remark else []))
            continue
        candidates = [labels[student] for student in sorted(finding.students)]
        waiting |= set(candidates)
        name = f"{hand_in.student}{UNMATCHED}" if hand_in.student in taken else hand_in.student
        note = _note(name, finding.doubt, candidates)
        unmatched.append(replace(hand_in, student=name, notes=[note, *hand_in.notes]))
    for team in teams.values():
        _share(team, owned, labels)
    students = [
        replace(merged(owned[at]), student=label) if owned[at] else HandIn(label)
        for at, label in enumerate(labels)
    ]
    for enrolled, row in zip(students, roster.rows, strict=True):
        if roster.of_kind(Kind.PARTICIPANT):  # Moodle's worksheet records lateness, and its download does not
            late = (
                re.search(r"([^-]*\d[^-]*) late\b", cell)
                for cell in row.cells
                if cell.startswith("Submitted")
            )
            enrolled.notes += [f"Handed in late, by {found[1].strip()}." for found in late if found]
    notices = list(roster.notices)
    if hand_ins and len(unmatched) == len(hand_ins):
        notices.append(
            f"No hand-in matches {roster.path}: it lists {labels[0]!r}, and a hand-in is called "
            f"{hand_ins[0].student!r}. Name the right column with --id-column or --name-column, "
            "or add a column `hand-in` with the hand-ins' names."
        )
        waiting = taken
    return Enrolment(roster, students, unmatched, waiting, notices)


def _note(name: str, doubt: str, candidates: Sequence[str]) -> str:
    if not candidates:
        return doubt
    shown = " or ".join([*candidates[:5], *["others"] * (len(candidates) > 5)])
    advice = f"If so, add a column `hand-in` to the roster, with “{name}” in that student's row."
    return f"{doubt} It may be the work of {shown}. {advice}"


def _settled(roster: ClassList) -> dict[str, Finding]:
    """Return the hand-ins that the `hand-in` column names. A cell may name several, between semicolons."""
    students = defaultdict(set)
    for column in roster.of_kind(Kind.HAND_IN):
        for student, row in enumerate(roster.rows):
            for name in (column.of(row), *column.of(row).split(";")):
                students[name.strip().removeprefix("'").removesuffix(UNMATCHED)].add(student)
    return {name: Finding(frozenset(own), by_id=True, settled=True) for name, own in students.items() if name}


def _teams(roster: ClassList, heading: str | None) -> dict[str, list[int]]:
    if heading is None:
        return {}
    headings = roster.header.cells if roster.header else ()
    if key(heading) not in map(key, headings):
        raise HarnessError(
            f"{roster.path} has no column {heading!r}. It has: {', '.join(headings) or 'none'}."
        )
    return _by_value(roster, [*map(key, headings)].index(key(heading)))


def _by_value(roster: ClassList, place: int) -> dict[str, list[int]]:
    students = defaultdict(list)
    for student, row in enumerate(roster.rows):
        if value := key(row[place]):
            students[value].append(student)
    return students


def _moodle_teams(roster: ClassList) -> dict[str, list[int]]:
    """Moodle names a group's work after the group, so there the column need not be given."""
    headings = roster.header.cells if roster.header else ()
    places = (at for at, heading in enumerate(headings) if re.match("gr[ou]+p|team", key(heading)))
    return next((_by_value(roster, place) for place in places), {})


def _as_group(roster: ClassList, hand_in: HandIn, teams: dict[str, list[int]]) -> Finding | None:
    if roster.whole(hand_in.name, prefer_names=True)[1]:
        return None
    team = teams.get(key(hand_in.name))
    return Finding(frozenset(team), remark=f"Handed in for {hand_in.name}.") if team else None


def _resolve_rivals(hand_ins: Sequence[HandIn], findings: list[Finding]) -> None:
    """Several hand-ins for one student are all theirs only if they cannot be two people's."""
    claims = defaultdict(list)
    for at, finding in enumerate(findings):
        for student in () if finding.doubt else finding.students:
            claims[student].append(at)
    for rivals in (each for each in claims.values() if len(each) > 1):
        certain = [at for at in rivals if findings[at].settled] or [at for at in rivals if findings[at].by_id]
        names = [hand_ins[at].name for at in certain]
        if len({*map(key, names)}) < len({*names}) and not findings[certain[0]].settled:
            # Usernames that differ only in case or punctuation: the roster's own spelling is the student's.
            certain = [at for at in certain if findings[at].exact]
        numbers = {hand_ins[at].number for at in rivals if hand_ins[at].platform is Platform.CANVAS}
        if len(certain) < len(rivals) and (
            len(numbers) > 1 or not on_different_days([hand_ins[at] for at in rivals], every_lab())
        ):
            for at in set(rivals) - set(certain):
                findings[at] = Finding(
                    findings[at].students, "The same student seems to have another hand-in."
                )


def _share(team: Sequence[int], owned: dict[int, list[HandIn]], labels: Sequence[str]) -> None:
    """Those who handed in nothing get their group's work, if only one of the group handed in."""
    authors = [student for student in team if owned[student]]
    for student in set(team) - set(authors):
        if len(authors) == 1:
            note = f"Handed in for the group by {labels[authors[0]]}."
            owned[student] = [replace(each, notes=[note]) for each in owned[authors[0]]]
        elif authors:
            owned[student] = [HandIn("", notes=["Several of the group handed in, so none of it was shared."])]


def _labels(roster: ClassList, findings: Sequence[Finding]) -> list[str]:
    """What the students are called: the column that matches most hand-ins, and more for namesakes."""
    matches = Counter(column for finding in findings for column in finding.columns)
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
