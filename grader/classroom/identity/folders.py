"""Whether a folder is one student's, or holds several: a section, a day, or what zipping put around them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from ..files import Entry
from .hand_in import Platform
from .platforms import Knows, labels
from .words import ENDINGS, has_long_number, own_words, personal, stem, without_days

_ALWAYS = ("submitted", "submissions")
_OF_A_CLONE = {"labs", "notebooks", "harness"}

Children = dict[str, list[Entry]]  # each child's own entry and all below it


def children(entries: Iterable[Entry]) -> Children:
    groups = defaultdict(list)
    for entry in entries:
        if not entry.parts[0].startswith((".", "~$")):
            groups[entry.parts[0]].append(entry)
    return groups


def inside(group: Iterable[Entry]) -> list[Entry]:
    return [entry.below() for entry in group if len(entry.parts) > 1]


def is_file(group: list[Entry]) -> bool:
    return all(len(entry.parts) == 1 and entry.opener for entry in group)


def holders(folders: Mapping[str, list[Entry]], knows: Knows, zipped: bool) -> set[str]:
    """Those of these folders, which lie side by side, that hold students."""
    found = {name for name, entries in folders.items() if surely_holds(name, entries, knows)}
    unnamed = {name: entries for name, entries in folders.items() if name not in found and not knows(name)}
    people = {name: people_in(entries, name, scripts=False) for name, entries in unnamed.items()}
    # What several folders have in them is a part of the work, and not a person.
    uses = Counter(child for each in people.values() for child in each)
    likely = {name for name, each in people.items() if sum(uses[child] == 1 for child in each) > 1}
    # One student may keep two attempts under any names, but hardly most of a class.
    if 2 * len(found | likely) > len(folders):
        found |= likely
    if not any(map(knows, folders)):
        found |= {name for name in unnamed if _holds_only_folders_of(folders[name], knows)}
    if 2 * len(found) >= len(folders) or (zipped and len(folders) == 1):
        # Beside sections, or as all that a zip holds, a folder may also have a single student in it.
        found |= {name for name, entries in unnamed.items() if _holds_one(name, entries, knows)}
    return found


def surely_holds(name: str, entries: list[Entry], knows: Knows) -> bool:
    groups = children(entries)
    files = [child for child, group in groups.items() if is_file(group)]
    made = labels(files, groups.keys() - files, knows).values()
    if name.lower() in _ALWAYS or len({(label.name, label.number) for label in made}) > 1:
        return True
    work = _work(groups)
    named = [frozenset(knows(stem(child))) for child in work]
    if own := set(knows(name)):
        return len(set(named)) > 1 and all(rows and (rows.isdisjoint(own) or len(name) < 3) for rows in named)
    if any(label.platform is not Platform.CANVAS or not personal(name) for label in made):
        return True
    if len(set(filter(None, named))) > 1 or len(set(map(personal, filter(has_long_number, work)))) > 1:
        return True
    if not _OF_A_CLONE.isdisjoint(groups):
        return False
    if not personal(name) and not name.isdecimal() and _is_named_for_many(name, work, groups, any(named)):
        return True
    below = (child for child in work if not is_file(groups[child]))
    return any(
        surely_holds(child, inside(groups[child]), _only_if_personal(knows))
        and (len(people_in(inside(groups[child]), scripts=False)) > 1 or not personal(name))
        for child in below
        if not _is_students_own(name, child)
    )


def people_in(entries: list[Entry], folder: str = "", scripts: bool = True) -> list[str]:
    """The children that look like different people's work."""
    groups = children(entries)
    if not _OF_A_CLONE.isdisjoint(groups):
        return []
    persons = {child: personal(stem(child)) for child in _work(groups)}

    def counts(child: str) -> bool:
        if not is_file(groups[child]) or without_days(stem(child)) != stem(child) or has_long_number(child):
            return True
        # Any other file is somebody's only if none beside it has a name such as the lesson's.
        return all(persons.values()) and (scripts or child.lower().endswith((".ipynb", ".zip")))

    own = personal(folder)
    signed = {name: child for child, name in persons.items() if name and counts(child)}
    return [child for name, child in signed.items() if not (own and own in name)]


def _holds_only_folders_of(entries: list[Entry], knows: Knows) -> bool:
    groups = children(entries)
    work = _work(groups)
    return bool(work) and all(
        personal(child) and knows(child) and not is_file(groups[child]) for child in work
    )


def _is_named_for_many(name: str, work: list[str], groups: Children, on_roster: bool) -> bool:
    """For a folder such as "homework 1", whose own name is nobody's."""
    signed = {personal(stem(child)) for child in work} - {""}
    is_day = not own_words(name)
    has_folder = any(personal(child) and not is_file(groups[child]) for child in work)
    return on_roster or len(signed) > 1 or has_folder or (is_day and bool(signed))


def _is_students_own(name: str, child: str) -> bool:
    """In "ada/day1/", the day is one student's own folder, whatever the files in it are called."""
    return bool(personal(name)) and not own_words(child)


def _only_if_personal(knows: Knows) -> Knows:
    return lambda name: knows(name) if personal(name) else ()


def _holds_one(name: str, entries: list[Entry], knows: Knows) -> bool:
    groups = children(entries)
    work = _work(groups)
    if not work or not _OF_A_CLONE.isdisjoint(groups):
        return False
    if len(work) > 1 and len({personal(stem(child)) for child in work} - {""}) == len(work):
        return True
    return all(knows(stem(child)) or (personal(child) and not is_file(groups[child])) for child in work)


def _work(groups: Children) -> list[str]:
    """The children that are a hand-in's kind of file, or hold one."""
    return [
        child for child, group in groups.items() if any(each.name.lower().endswith(ENDINGS) for each in group)
    ]
