"""Decides whether a folder belongs to one student or contains several students.

A folder with several students may be a section, a day, or an outer folder that a zip program added.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from ..files import Entry
from .platforms import RosterLookup, platform_names
from .submission import Platform
from .words import ENDINGS, has_long_number, personal_part, significant_words, stem, without_days

_CLASS_FOLDER_NAMES = ("submitted", "submissions")
_CLONE_FOLDERS = {"labs", "notebooks", "harness"}

Children = dict[str, list[Entry]]  # for each child's name, its own entry and all the entries below it


def children(entries: Iterable[Entry]) -> Children:
    """Group the entries by the first part of their path. Skip hidden files and lock files."""
    groups = defaultdict(list)
    for entry in entries:
        if not entry.parts[0].startswith((".", "~$")):
            groups[entry.parts[0]].append(entry)
    return groups


def inside(group: Iterable[Entry]) -> list[Entry]:
    return [entry.below() for entry in group if len(entry.parts) > 1]


def is_file(group: list[Entry]) -> bool:
    return all(len(entry.parts) == 1 and entry.opener for entry in group)


def folders_with_students(
    folders: Mapping[str, list[Entry]], find_students: RosterLookup, zipped: bool
) -> set[str]:
    """Return the folders that contain students, among these folders with the same parent."""
    found = {name for name, entries in folders.items() if contains_students(name, entries, find_students)}
    unnamed = {
        name: entries for name, entries in folders.items() if name not in found and not find_students(name)
    }
    people = {name: people_in(entries, name, scripts=False) for name, entries in unnamed.items()}
    # A name that appears in several folders is part of the work, not a person.
    uses = Counter(child for each in people.values() for child in each)
    likely = {name for name, each in people.items() if sum(uses[child] == 1 for child in each) > 1}
    # One student may keep two attempts with unusual names, but most of a class will not.
    if 2 * len(found | likely) > len(folders):
        found |= likely
    if not any(map(find_students, folders)):
        found |= {name for name in unnamed if _contains_only_student_folders(folders[name], find_students)}
    if 2 * len(found) >= len(folders) or (zipped and len(folders) == 1):
        # A folder may contain a single student if it is next to sections, or is the only folder in a zip.
        found |= {
            name for name, entries in unnamed.items() if _contains_a_student(name, entries, find_students)
        }
    return found


def contains_students(name: str, entries: list[Entry], find_students: RosterLookup) -> bool:
    """Return whether this folder certainly contains students, whatever the other folders look like."""
    groups = children(entries)
    files = [child for child, group in groups.items() if is_file(group)]
    generated = platform_names(files, groups.keys() - files, find_students).values()
    if name.lower() in _CLASS_FOLDER_NAMES or len({(parsed.name, parsed.number) for parsed in generated}) > 1:
        return True
    work = _work(groups)
    named = [frozenset(find_students(stem(child))) for child in work]
    if own := set(find_students(name)):
        return len(set(named)) > 1 and all(rows and (rows.isdisjoint(own) or len(name) < 3) for rows in named)
    if any(parsed.platform is not Platform.CANVAS or not personal_part(name) for parsed in generated):
        return True
    if len(set(filter(None, named))) > 1 or len(set(map(personal_part, filter(has_long_number, work)))) > 1:
        return True
    if not _CLONE_FOLDERS.isdisjoint(groups):
        return False
    if (
        not personal_part(name)
        and not name.isdecimal()
        and _generic_folder_has_students(name, work, groups, any(named))
    ):
        return True
    below = (child for child in work if not is_file(groups[child]))
    return any(
        contains_students(child, inside(groups[child]), _only_if_personal(find_students))
        and (len(people_in(inside(groups[child]), scripts=False)) > 1 or not personal_part(name))
        for child in below
        if not _is_own_subfolder(name, child)
    )


def people_in(entries: list[Entry], folder: str = "", scripts: bool = True) -> list[str]:
    """Return the children that look like the work of different people."""
    groups = children(entries)
    if not _CLONE_FOLDERS.isdisjoint(groups):
        return []
    persons = {child: personal_part(stem(child)) for child in _work(groups)}

    def counts(child: str) -> bool:
        if not is_file(groups[child]) or without_days(stem(child)) != stem(child) or has_long_number(child):
            return True
        # Any other file counts as a person only if no file next to it has a generic name.
        return all(persons.values()) and (scripts or child.lower().endswith((".ipynb", ".zip")))

    own = personal_part(folder)
    by_person = {name: child for child, name in persons.items() if name and counts(child)}
    return [child for name, child in by_person.items() if not (own and own in name)]


def _contains_only_student_folders(entries: list[Entry], find_students: RosterLookup) -> bool:
    groups = children(entries)
    work = _work(groups)
    return bool(work) and all(
        personal_part(child) and find_students(child) and not is_file(groups[child]) for child in work
    )


def _generic_folder_has_students(name: str, work: list[str], groups: Children, on_roster: bool) -> bool:
    """Return whether a folder with a generic name, such as "homework 1", contains students."""
    by_person = {personal_part(stem(child)) for child in work} - {""}
    is_day = not significant_words(name)
    has_folder = any(personal_part(child) and not is_file(groups[child]) for child in work)
    return on_roster or len(by_person) > 1 or has_folder or (is_day and bool(by_person))


def _is_own_subfolder(name: str, child: str) -> bool:
    """Return whether the child is a student's own subfolder, like "day1" in "ada/day1/"."""
    return bool(personal_part(name)) and not significant_words(child)


def _only_if_personal(find_students: RosterLookup) -> RosterLookup:
    return lambda name: find_students(name) if personal_part(name) else ()


def _contains_a_student(name: str, entries: list[Entry], find_students: RosterLookup) -> bool:
    """Return whether this folder appears to contain a student's folder or file."""
    groups = children(entries)
    work = _work(groups)
    if not work or not _CLONE_FOLDERS.isdisjoint(groups):
        return False
    if len(work) > 1 and len({personal_part(stem(child)) for child in work} - {""}) == len(work):
        return True
    return all(
        find_students(stem(child)) or (personal_part(child) and not is_file(groups[child])) for child in work
    )


def _work(groups: Children) -> list[str]:
    """Return the children that are, or that contain, a type of file that students submit."""
    return [
        child for child, group in groups.items() if any(each.name.lower().endswith(ENDINGS) for each in group)
    ]
