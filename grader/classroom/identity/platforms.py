"""Parses the names that Canvas, Moodle, Blackboard and Brightspace give to submissions.

A name that a student chose can look like a Canvas name. So all the names in a folder are examined together.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime

from .submission import Platform
from .words import key, personal_part, stem, without_days

_GROUP = r"(?i:gr[ou]+p|team)[^-_]+-(?=[^_]+ )"  # older versions of Moodle put this before the name
_MOODLE = re.compile(
    rf"(?:{_GROUP})?(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)"
)
_CANVAS = re.compile(r"(?P<name>\S*?)_(?P<late>LATE_|late_)?(?P<id>\d+)_(?P<upload>\d+)_(?P<file>.+)")
_ANONYMOUS = re.compile(r"_?(?P<late>LATE_)?(?P<name>anon_[A-Za-z0-9]+)_\d+_(?P<file>.+)")
_BLACKBOARD = re.compile(r"(?P<head>.+_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
_BRIGHTSPACE = re.compile(r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<time>[^-]*20\d\d.*?)(?: - (?P<file>.+))?")
_BRIGHTSPACE_TIMES = ("%b %d, %Y %I%M %p", "%d %B, %Y %I%M %p", "%d %B %Y %H%M", "%d %b %Y %H%M")

RosterLookup = Callable[[str], Collection[int]]  # returns the students on the roster that a name mentions


@dataclass(frozen=True)
class PlatformName:
    """The parts of a file name or a folder name that a platform generated."""

    platform: Platform
    name: str
    number: str = ""
    file: tuple[str, ...] = ()  # the student's own file name. Empty for a folder or a receipt
    late: bool = False
    attempt: int = 0  # larger for a later attempt


def platform_names(
    files: Collection[str], folders: Collection[str], find_students: RosterLookup
) -> dict[str, PlatformName]:
    """Parse the names in one folder, and return those that a platform generated."""
    found = _blackboard(files, find_students)
    for name in (*files, *folders):
        if match := _MOODLE.fullmatch(name):
            found[name] = PlatformName(
                Platform.MOODLE, match["name"], match["id"] or "", (match["file"] or name,)
            )
        elif match := _ANONYMOUS.fullmatch(name):
            found[name] = PlatformName(
                Platform.ANONYMOUS, match["name"], "", (match["file"],), bool(match["late"])
            )
        elif match := _BRIGHTSPACE.fullmatch(name):
            file, attempt = (match["time"], match["file"] or name), _brightspace_time(match["time"])
            found[name] = PlatformName(
                Platform.BRIGHTSPACE, match["name"], match["id"], file, attempt=attempt
            )
    return found | _canvas([name for name in files if name not in found], find_students)


def _brightspace_time(text: str) -> int:
    """Return a number that is larger for a later time, or 0 if the format is unknown."""
    padded = re.sub(r"\b\d{3}\b", r"0\g<0>", re.sub(r"(?<=\d)[:_](?=\d)", "", text))  # 105 is 1:05
    for form in _BRIGHTSPACE_TIMES:
        with contextlib.suppress(ValueError):
            return int(f"{datetime.strptime(padded, form):%Y%m%d%H%M}")
    return 0


def _canvas(files: Collection[str], find_students: RosterLookup) -> dict[str, PlatformName]:
    matches = [match for match in map(_CANVAS.fullmatch, files) if match]
    by_id = defaultdict(list)
    for match in matches:
        by_id[match["id"]].append(match)
    # Canvas gives each student one name, and each upload a unique number.
    if len({match["upload"] for match in matches}) < len(matches):
        return {}
    if any(len({match["name"] for match in own}) > 1 for own in by_id.values()):
        return {}
    few = len({match["name"] for match in matches}) < 3
    return {
        match.string: PlatformName(
            Platform.CANVAS, match["name"], number, (match["file"],), bool(match["late"])
        )
        for number, own in by_id.items()
        if not _is_course_prefix(own, few, find_students)
        for match in own
    }


def _is_course_prefix(own: list[re.Match[str]], few: bool, find_students: RosterLookup) -> bool:
    """Return whether "name_number_" is really a course and a year, followed by the student."""
    name = own[0]["name"]
    if find_students(name):
        return False
    if name and not personal_part(f"{name}_{own[0]['id']}"):
        return True
    if any(
        len(match["upload"]) > 3 and find_students(match["upload"]) and not find_students(match["id"])
        for match in own
    ):
        return True
    if len({match["file"] for match in own}) < len(own):  # Canvas would have renamed the second file
        return True
    people = {personal_part(stem(match["file"])) for match in own} - {""}
    return len(people) > (1 if few else 7)  # each file is named after a different person


def _blackboard(files: Collection[str], find_students: RosterLookup) -> dict[str, PlatformName]:
    matches = [match for match in map(_BLACKBOARD.fullmatch, files) if match]
    heads = {match["head"]: _pieces(match["head"]) for match in matches}
    if not heads:
        return {}
    # Both the assignment's title and the username may contain underscores. All files share the title.
    cuts = range(1, min(map(len, heads.values())))
    shared = [cut for cut in cuts if len({key("".join(each[:cut])) for each in heads.values()}) == 1] or [1]
    cut = max(
        shared, key=lambda cut: (sum(bool(find_students("_".join(h[cut:]))) for h in heads.values()), cut)
    )
    found = {}
    for match in matches:
        time = match["time"]
        file = (f"attempt {time}", match["file"]) if match["file"] else ()
        name = "_".join(heads[match["head"]][cut:])
        found[match.string] = PlatformName(
            Platform.BLACKBOARD, name, file=file, attempt=int(time.replace("-", ""))
        )
    return found


def _pieces(head: str) -> list[str]:
    title, _, last = head.rpartition("_")
    rest = without_days(title)
    return ["", *filter(None, rest.split("_")), last] if rest != title else head.split("_")
