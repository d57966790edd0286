"""Splits a download into submissions, from the names and the structure of its files and folders."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from nightrun.core.types import HarnessError

from ..labs import Lab
from .files import Entry, file_entry, unpacked, walk
from .identity.folders import children, contains_students, folders_with_students, inside, is_file, people_in
from .identity.gradescope_export import exported, is_export
from .identity.platforms import PlatformName, RosterLookup, platform_names
from .identity.submission import Platform, Submission, merged, on_different_days
from .identity.words import ENDINGS, has_long_number, personal_part, stem, without_days
from .limits import MB, ArchiveBudget, OutOfTime, Refused, time_limit
from .reading.file_names import NameDecoder

MAX_DEPTH = 8  # levels of sections, days and archives above the students' folders
MAX_SUBMISSIONS = 10_000  # in one archive inside the download
MAX_UNPACKED = 65_536 * MB  # for a compressed tar file of a whole class


@contextlib.contextmanager
def open_submissions(
    download_path: Path,
    labs: Sequence[Lab],
    skip: Collection[Path] = (),
    encoding: str | None = None,
    find_students: RosterLookup = lambda name: (),
) -> Iterator[tuple[list[Submission], list[str]]]:
    """Open a download, and yield its submissions and notices about files that belong to no student.

    The files can be read until the block ends. `find_students` returns the students on the roster that a name
    mentions. That helps to distinguish a section's folder from a student's folder.
    """
    if not download_path.exists():
        raise HarnessError(
            f"{download_path} does not exist. Pass the folder or zip file that contains the submissions."
        )
    decoder = NameDecoder(encoding)
    with contextlib.ExitStack() as archives:
        if download_path.is_dir():
            entries = list(walk(download_path.resolve(), {path.resolve() for path in skip}, decoder=decoder))
        elif (download := file_entry(download_path)).is_archive:
            try:
                entries = archives.enter_context(
                    unpacked(download, ArchiveBudget(copied=MAX_UNPACKED), decoder, is_class=True)
                )
            except Refused as refusal:
                raise HarnessError(f"{download_path} {refusal}. Download it again.") from refusal
        else:
            advice = "To check one answer, use `course check DAY --answer FILE`."
            raise HarnessError(f"{download_path} is not a folder or a zip file of submissions. {advice}")
        collector = _Collector(archives, decoder, find_students)
        collector.collect(entries, (), zipped=not download_path.is_dir())
        advice = "If the names look wrong, pass --encoding."
        guesses = [f"Some file names are not UTF-8, and were read as {x}. {advice}" for x in decoder.assumed]
        yield _merge_by_person(collector.found, labs), [*collector.notices, *sorted(guesses)]


class _Collector:
    """Walks through a download, and collects the submissions in `found`."""

    def __init__(
        self, archives: contextlib.ExitStack, decoder: NameDecoder, find_students: RosterLookup
    ) -> None:
        self.found: list[Submission] = []
        self.notices: list[str] = []
        self._archives, self._decoder, self._find_students = archives, decoder, find_students

    def collect(
        self,
        entries: list[Entry],
        place: tuple[str, ...],
        zipped: bool = False,
        left: ArchiveBudget | None = None,
    ) -> None:
        """Collect the submissions among these entries.

        `left` is the remaining budget of the archive that contains them. It is None for the download
        itself.
        """
        groups = children(entries)
        if is_export(groups):
            self.found += exported(groups, place)
            return
        if _is_nbgrader_course(groups):  # students are only in `submitted/`. `source/` has the answers
            groups = {"submitted": groups["submitted"]}
        files = {name for name, group in groups.items() if is_file(group)}
        generated = platform_names(files, groups.keys() - files, self._find_students)
        folders = {
            name: inside(groups[name]) for name in groups if name not in files and name not in generated
        }
        alone = zipped and not generated and not any(name.lower().endswith(ENDINGS) for name in files)
        with_students = (
            folders_with_students(folders, self._find_students, alone) if len(place) < MAX_DEPTH else set()
        )
        for name, group in groups.items():
            if name in generated:
                self._add_labelled(generated[name], group, place)
            elif name in with_students or (name in folders and _is_whole_class(folders[name])):
                self.collect(folders[name], (*place, name), left=left)
            elif name in folders:
                self._add_folder(name, folders[name], place)
            elif len(place) < MAX_DEPTH and (
                members := self._open_class_archive(group[0], own := left or ArchiveBudget())
            ):
                self.collect(members, (*place, name), zipped=True, left=own)
            elif name.lower().endswith(ENDINGS) or self._is_named_after_student(name):
                student = without_days(stem(name)) or stem(name) or name
                if not name.lower().endswith(ENDINGS):
                    student = without_days(Path(name).stem)
                if (
                    len(self._find_students(student)) > 1
                ):  # if two students have this name, "(1)" may mean the second
                    student = stem(name)
                self.found.append(Submission(student, group, name=student, place=place))
            elif not name.lower().endswith((".csv", ".tsv", ".xlsx")) and name != "index.html":
                self.notices.append(f"Skipped {name}: it is not a submission or in a student's folder.")

    def _is_named_after_student(self, name: str) -> bool:
        """Return whether a file of an unknown type is named after exactly one student on the roster."""
        return len(self._find_students(without_days(Path(name).stem))) == 1

    def _add_labelled(self, parsed: PlatformName, group: list[Entry], place: tuple[str, ...]) -> None:
        if is_file(group):
            files = [replace(group[0], parts=parsed.file)] if parsed.file else []
        else:  # keep the time of a Brightspace attempt in the path, so that a note can name it
            files = [replace(file, parts=(*parsed.file[:-1], *file.parts)) for file in inside(group)]
        files = [replace(file, late=parsed.late, attempt=parsed.attempt) for file in files if file.opener]
        name = parsed.name or parsed.number
        self.found.append(Submission(name, files, parsed.number, parsed.name, [], parsed.platform, place))

    def _add_folder(self, name: str, entries: list[Entry], place: tuple[str, ...]) -> None:
        submission = Submission(name, [entry for entry in entries if entry.opener], name=name, place=place)
        if len(people := people_in(entries, name)) > 1 and not self._find_students(name):
            advice = "If it does, move their work out of this folder, or pass --roster."
            submission.notes.append(
                f"This folder may contain several students: {', '.join(people[:4])}. {advice}"
            )
        self.found.append(submission)

    def _open_class_archive(self, entry: Entry, budget: ArchiveBudget) -> list[Entry]:
        """Return the members of an archive that contains a whole class.

        For one student's archive, close it and return an empty list.
        """
        if entry.is_archive:
            with contextlib.suppress(Refused, OutOfTime), contextlib.ExitStack() as stack, time_limit():
                members = stack.enter_context(unpacked(entry, budget, self._decoder, is_class=True))
                name = stem(entry.name)
                if len(children(members)) <= MAX_SUBMISSIONS and (
                    name.lower().startswith("submi")
                    or _is_whole_class(members)
                    or contains_students(name, members, self._find_students)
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


def _merge_by_person(pieces: list[Submission], labs: Sequence[Lab]) -> list[Submission]:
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
        name = personal_part(each.name) if each.platform is Platform.NONE else ""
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


def _may_be_one_person(group: list[Submission]) -> bool:
    """Return whether these submissions could belong to one person.

    Two numbers in one Moodle download are two people. Two folders in the same parent are also two people.
    """
    if len({each.place for each in group}) == len(group):
        return len({each.name for each in group}) == 1
    loose = (each.files and without_days(stem(each.files[0].name)) == each.name for each in group)
    return group[0].platform is Platform.NONE and all(loose)


def _first_file(submission: Submission) -> str:
    return f"{submission.platform.value}: {submission.files[0].path if submission.files else 'empty'}"
