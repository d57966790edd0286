"""Whose files are whose: folders, nbgrader's `submitted/`, and the downloads of Canvas and Moodle."""

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nightrun.core.types import HarnessError

from ..labs import Lab
from .files import ARCHIVES, Entry, Refused, file_entry, unpacked, walk

_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)")
_CANVAS = re.compile(r"(?P<name>\S+?)_(?:LATE_|late_)?(?P<id>\d+)_\d+_(?P<file>.+)")
_WRAPPERS = ("submitted", "submissions")
_WORK = (".ipynb", ".py", ".ipynb.txt", ".ipynb.json", ".py.txt", ".pdf", ".rar", ".7z", *ARCHIVES)


@dataclass
class HandIn:
    student: str
    files: list[Entry] = field(default_factory=list)
    number: str = ""  # the student's id in Canvas, or the submission's in Moodle
    name: str = ""  # without the number that tells two namesakes apart
    notes: list[str] = field(default_factory=list)


@contextlib.contextmanager
def hand_ins(
    submissions: Path, labs: Sequence[Lab], skip: Collection[Path] = ()
) -> Iterator[tuple[list[HandIn], list[str]]]:
    """Each student's files, readable until the block ends, and notices about files that are nobody's."""
    if not submissions.exists():
        raise HarnessError(
            f"{submissions} does not exist. Name the folder or the zip that holds the hand-ins."
        )
    with contextlib.ExitStack() as archives:
        if submissions.is_dir():
            entries = list(walk(submissions.resolve(), {path.resolve() for path in skip}))
        elif (download := file_entry(submissions)).is_archive:
            try:
                entries = _unwrapped(archives.enter_context(unpacked(download, limit=None)))
            except Refused as refusal:
                raise HarnessError(f"{submissions} {refusal}. Download it again.") from refusal
        else:
            advice = "To check one answer, use `course check DAY --answer FILE`."
            raise HarnessError(f"{submissions} is neither a folder nor a zip of hand-ins. {advice}")
        sorter = _Sorter(labs, archives)
        sorter.sort(_submitted(entries))
        namesakes = Counter(each.name for each in sorter.found.values())
        for each in sorter.found.values():
            each.student = each.student if namesakes[each.name] > 1 else each.name
        yield sorted(sorter.found.values(), key=lambda each: each.student), sorter.notices


class _Sorter:
    def __init__(self, labs: Sequence[Lab], archives: contextlib.ExitStack) -> None:
        self.found: dict[str, HandIn] = {}
        self.notices: list[str] = []
        self._archives = archives
        names = [*(re.escape(lab.slug) for lab in labs), r"day[-_ ]?\d+"]
        self._day = re.compile(rf"(?<![a-z])(?:{'|'.join(names)})", re.IGNORECASE)

    def sort(self, entries: Iterable[Entry]) -> None:
        groups = _by_first_part(entries)
        numbers = defaultdict(set)
        for named in filter(None, map(_from_platform, groups)):
            numbers[named["name"]].add(named["id"])
        for top, group in groups.items():
            inside = [entry.below() for entry in group if len(entry.parts) > 1]
            is_file = not inside and group[0].opener is not None
            if top.startswith((".", "~$")):
                continue
            if (match := _from_platform(top)) and (is_file or match.re is _MOODLE):
                name = match["name"]
                # Moodle numbers each assignment afresh, so only one download can show that two share a name.
                numbered = match.re is _CANVAS or len(numbers[name]) > 1
                student = f"{name} ({match['id']})" if numbered else name
                files = [replace(group[0], parts=(match["file"] or top,))] if is_file else inside
                hand_in = self._add(student, files)
                hand_in.name, hand_in.number = name, match["id"]
            elif not is_file and (_platform_students(inside) > 1 or top.lower() in _WRAPPERS):
                self.sort(inside)
            elif not is_file:
                self._add(top, inside)
            elif members := self._download(group[0]):
                self.sort(members)
            elif top.lower().endswith(_WORK):
                self._add(self._student_in(top), group)
            elif not top.lower().endswith((".csv", ".tsv", ".xlsx")):
                self.notices.append(f"{top} was skipped: it is in no student's folder and is not a hand-in.")

    def _add(self, student: str, files: list[Entry]) -> HandIn:
        hand_in = self.found.setdefault(student, HandIn(student, name=student))
        hand_in.files += [file for file in files if file.opener]
        return hand_in

    def _download(self, entry: Entry) -> list[Entry]:
        """The members of a whole class's archive. One student's gives none, and is closed again."""
        if entry.is_archive:
            with contextlib.suppress(Refused), contextlib.ExitStack() as stack:
                limit = None if entry.name.lower().endswith(".zip") else 1 << 30
                members = stack.enter_context(unpacked(entry, limit))
                for candidates in (members, _unwrapped(members)):
                    if _platform_students(candidates) > 1 or self._is_named_as_download(entry, candidates):
                        self._archives.push(stack.pop_all())
                        return candidates
        return []

    def _is_named_as_download(self, entry: Entry, members: list[Entry]) -> bool:
        moodle = any(_MOODLE.fullmatch(member.parts[0]) for member in members)
        return moodle or (entry.name.lower().startswith(_WRAPPERS) and bool(members))

    def _student_in(self, filename: str) -> str:
        """The "ada" in "ada.zip", "ada_day1.ipynb" or "day-01-two-windows - ada (1).ipynb"."""
        ending = max((each for each in _WORK if filename.lower().endswith(each)), key=len)
        stem = filename[: -len(ending)]
        return re.sub(r" ?\(\d+\)$", "", self._day.sub("", stem)).strip(" _-.") or stem or filename


def _submitted(entries: list[Entry]) -> list[Entry]:
    """In an nbgrader course, only `submitted/` holds students: `source/` has the answers."""
    tops = {entry.parts[0] for entry in entries}
    if "submitted" in tops and tops & {"nbgrader_config.py", "gradebook.db", "source", "release"}:
        return [entry for entry in entries if entry.parts[0] == "submitted"]
    return entries


def _unwrapped(members: list[Entry]) -> list[Entry]:
    """Without the one folder that zipping a folder puts around everything, unless it is a student's."""
    inside = [member.below() for member in members if len(member.parts) > 1]
    tops = list(_by_first_part(members))
    if len(tops) != 1 or _from_platform(tops[0]):
        return members
    own = re.compile(r"day[-_ ]?\d.*|notebooks|labs", re.IGNORECASE)
    return members if any(map(own.fullmatch, _by_first_part(inside))) else inside


def _by_first_part(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.parts[0]].append(entry)
    return groups


def _from_platform(name: str) -> re.Match[str] | None:
    return _MOODLE.fullmatch(name) or _CANVAS.fullmatch(name)


def _platform_students(entries: list[Entry]) -> int:
    matches = filter(None, map(_from_platform, _by_first_part(entries)))
    return len({(match["name"], match["id"]) for match in matches})
