"""Splits a download into submissions, from the names and the structure of its files and folders."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from nightrun.core.types import HarnessError

from ..labs import Lab
from .files import Entry, file_entry, unpacked, walk
from .identity.folders import children, holders, inside, is_file, people_in, surely_holds
from .identity.gradescope_export import exported, is_export
from .identity.hand_in import HandIn, Platform, merged, on_different_days
from .identity.platforms import Knows, Label, labels
from .identity.words import ENDINGS, has_long_number, personal, stem, without_days
from .limits import MB, Allowance, OutOfTime, Refused, time_limit
from .reading.spelling import Spelling

MAX_DEPTH = 8  # levels of sections, days and archives above the students' folders
MAX_HAND_INS = 10_000  # in one archive inside the download
MAX_UNPACKED = 65_536 * MB  # for a compressed tar file of a whole class


@contextlib.contextmanager
def hand_ins(
    submissions: Path,
    labs: Sequence[Lab],
    skip: Collection[Path] = (),
    encoding: str | None = None,
    knows: Knows = lambda name: (),
) -> Iterator[tuple[list[HandIn], list[str]]]:
    """Open a download, and yield its submissions and notices about files that belong to no student.

    The files can be read until the block ends. `knows` returns the students on the roster that a name
    mentions. That helps to distinguish a section's folder from a student's folder.
    """
    if not submissions.exists():
        raise HarnessError(
            f"{submissions} does not exist. Pass the folder or zip file that contains the submissions."
        )
    spelling = Spelling(encoding)
    with contextlib.ExitStack() as archives:
        if submissions.is_dir():
            entries = list(walk(submissions.resolve(), {path.resolve() for path in skip}, spelling=spelling))
        elif (download := file_entry(submissions)).is_archive:
            try:
                entries = archives.enter_context(
                    unpacked(download, Allowance(copied=MAX_UNPACKED), spelling, is_class=True)
                )
            except Refused as refusal:
                raise HarnessError(f"{submissions} {refusal}. Download it again.") from refusal
        else:
            advice = "To check one answer, use `course check DAY --answer FILE`."
            raise HarnessError(f"{submissions} is not a folder or a zip file of submissions. {advice}")
        collector = _Collector(archives, spelling, knows)
        collector.collect(entries, (), zipped=not submissions.is_dir())
        advice = "If the names look wrong, pass --encoding."
        guesses = [f"Some file names are not UTF-8, and were read as {x}. {advice}" for x in spelling.assumed]
        yield _merge_by_person(collector.found, labs), [*collector.notices, *sorted(guesses)]


class _Collector:
    """Walks through a download, and collects the submissions in `found`."""

    def __init__(self, archives: contextlib.ExitStack, spelling: Spelling, knows: Knows) -> None:
        self.found: list[HandIn] = []
        self.notices: list[str] = []
        self._archives, self._spelling, self._knows = archives, spelling, knows

    def collect(
        self,
        entries: list[Entry],
        place: tuple[str, ...],
        zipped: bool = False,
        left: Allowance | None = None,
    ) -> None:
        """Collect the submissions among these entries.

        `left` is the remaining allowance of the archive that contains them. It is None for the download
        itself.
        """
        groups = children(entries)
        if is_export(groups):
            self.found += exported(groups, place)
            return
        if _is_nbgrader_course(groups):  # students are only in `submitted/`. `source/` has the answers
            groups = {"submitted": groups["submitted"]}
        files = {name for name, group in groups.items() if is_file(group)}
        made = labels(files, groups.keys() - files, self._knows)
        folders = {name: inside(groups[name]) for name in groups if name not in files and name not in made}
        alone = zipped and not made and not any(name.lower().endswith(ENDINGS) for name in files)
        holding = holders(folders, self._knows, alone) if len(place) < MAX_DEPTH else set()
        for name, group in groups.items():
            if name in made:
                self._add_labelled(made[name], group, place)
            elif name in holding or (name in folders and _is_whole_class(folders[name])):
                self.collect(folders[name], (*place, name), left=left)
            elif name in folders:
                self._add_folder(name, folders[name], place)
            elif len(place) < MAX_DEPTH and (
                members := self._open_class_archive(group[0], own := left or Allowance())
            ):
                self.collect(members, (*place, name), zipped=True, left=own)
            elif name.lower().endswith(ENDINGS) or self._is_named_after_student(name):
                student = without_days(stem(name)) or stem(name) or name
                if not name.lower().endswith(ENDINGS):
                    student = without_days(Path(name).stem)
                if len(self._knows(student)) > 1:  # if two students have this name, "(1)" may mean the second
                    student = stem(name)
                self.found.append(HandIn(student, group, name=student, place=place))
            elif not name.lower().endswith((".csv", ".tsv", ".xlsx")) and name != "index.html":
                self.notices.append(f"Skipped {name}: it is not a submission or in a student's folder.")

    def _is_named_after_student(self, name: str) -> bool:
        """Return whether a file of an unknown type is named after exactly one student on the roster."""
        return len(self._knows(without_days(Path(name).stem))) == 1

    def _add_labelled(self, label: Label, group: list[Entry], place: tuple[str, ...]) -> None:
        if is_file(group):
            files = [replace(group[0], parts=label.file)] if label.file else []
        else:  # keep the time of a Brightspace attempt in the path, so that a note can name it
            files = [replace(file, parts=(*label.file[:-1], *file.parts)) for file in inside(group)]
        files = [replace(file, late=label.late, attempt=label.attempt) for file in files if file.opener]
        name = label.name or label.number
        self.found.append(HandIn(name, files, label.number, label.name, [], label.platform, place))

    def _add_folder(self, name: str, entries: list[Entry], place: tuple[str, ...]) -> None:
        hand_in = HandIn(name, [entry for entry in entries if entry.opener], name=name, place=place)
        if len(people := people_in(entries, name)) > 1 and not self._knows(name):
            advice = "If it does, move their work out of this folder, or pass --roster."
            hand_in.notes.append(
                f"This folder may contain several students: {', '.join(people[:4])}. {advice}"
            )
        self.found.append(hand_in)

    def _open_class_archive(self, entry: Entry, allowance: Allowance) -> list[Entry]:
        """Return the members of an archive that contains a whole class.

        For one student's archive, close it and return an empty list.
        """
        if entry.is_archive:
            with contextlib.suppress(Refused, OutOfTime), contextlib.ExitStack() as stack, time_limit():
                members = stack.enter_context(unpacked(entry, allowance, self._spelling, is_class=True))
                name = stem(entry.name)
                if len(children(members)) <= MAX_HAND_INS and (
                    name.lower().startswith("submi")
                    or _is_whole_class(members)
                    or surely_holds(name, members, self._knows)
                ):
                    self._archives.push(stack.pop_all())
                    return members
        return []


def _is_whole_class(entries: list[Entry]) -> bool:
    groups = children(entries)
    return _is_nbgrader_course(groups) or is_export(groups)


def _is_nbgrader_course(names: Collection[str]) -> bool:
    marks = {"nbgrader_config.py", "gradebook.db", "source", "release"}
    return "submitted" in names and not marks.isdisjoint(names)


def _merge_by_person(pieces: list[HandIn], labs: Sequence[Lab]) -> list[HandIn]:
    """Merge the submissions that certainly belong to one person, and give the others distinct names."""
    same = defaultdict(list)
    for each in pieces:
        # A platform's number or username, or a long number in a name, identifies one person in any folder.
        unique = each.number or each.platform not in (Platform.NONE, Platform.MOODLE)
        where = () if unique or has_long_number(each.name) else each.place
        same[each.platform, each.name, each.number, where].append(each)
    alike = defaultdict(list)
    for each in map(merged, same.values()):
        renumbered = each.platform is Platform.MOODLE
        name = personal(each.name) if each.platform is Platform.NONE else ""
        alike[each.platform, name or each.name, "" if renumbered else each.number].append(each)
    people = []
    for group in alike.values():
        is_one = len(group) > 1 and _may_be_one_person(group) and on_different_days(group, labs)
        people += [merged(group)] if is_one else group
    for tell_apart in (lambda each: each.number, lambda each: "/".join(each.place), _first_file):
        uses = Counter(each.student for each in people)
        for each in people:
            if uses[each.student] > 1 and (detail := tell_apart(each)):
                each.student += f" ({detail})"
    for each in people:
        each.origins = (each.student,)
    return sorted(people, key=lambda each: each.student)


def _may_be_one_person(group: list[HandIn]) -> bool:
    """Return whether these submissions could belong to one person.

    Two numbers in one Moodle download are two people. Two folders in the same parent are also two people.
    """
    if len({each.place for each in group}) == len(group):
        return len({each.name for each in group}) == 1
    loose = (each.files and without_days(stem(each.files[0].name)) == each.name for each in group)
    return group[0].platform is Platform.NONE and all(loose)


def _first_file(hand_in: HandIn) -> str:
    return f"{hand_in.platform.value}: {hand_in.files[0].path if hand_in.files else 'empty'}"
