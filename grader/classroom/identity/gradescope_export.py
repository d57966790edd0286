"""Reads Gradescope's export.

It has a numbered folder for each submission, and one file that lists the submitters.
"""

from collections.abc import Iterator

import yaml

from ..files import Entry
from ..limits import Refused
from .folders import Children, inside
from .submission import Platform, Submission

METADATA = "submission_metadata.yml"
MAX_DEPTH, MAX_SUBMITTERS = 50, 100


def is_export(groups: Children) -> bool:
    return METADATA in groups and any(name.startswith("submission_") and name != METADATA for name in groups)


def exported(groups: Children, place: tuple[str, ...]) -> Iterator[Submission]:
    """Yield a submission for each submitter. A folder that the metadata does not list keeps its own name."""
    submitters, notes = {}, []
    try:
        submitters = _submitters(groups[METADATA][0])
    except Refused as refusal:
        notes.append(f"{METADATA} {refusal}, so the submitter is unknown.")
    for folder, group in groups.items():
        if folder == METADATA:
            continue
        files = [entry for entry in inside(group) or group if entry.opener]
        for name, address, number in submitters.get(folder) or [(folder, "", "")]:
            student = name or address or folder
            yield Submission(student, files, address, name, [*notes], Platform.GRADESCOPE, place, (number,))


def _submitters(entry: Entry) -> dict[str, list[tuple[str, ...]]]:
    """Return the name, address and id of each folder's submitters. Raises Refused."""
    # These loaders build only strings, lists and mappings.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    data, depth = entry.read() if entry.opener else b"", 0
    try:
        for event in yaml.parse(data, loader):  # the C loader has no limit on its own recursion
            if isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            elif isinstance(event, yaml.CollectionStartEvent) and (depth := depth + 1) > MAX_DEPTH:
                raise Refused(f"is nested more than {MAX_DEPTH} levels deep")
        return {
            folder: [
                tuple(each.get(field, "").strip() for field in (":name", ":email", ":sid"))
                for each in about[":submitters"][:MAX_SUBMITTERS]
            ]
            for folder, about in yaml.load(data, loader).items()
        }
    except (yaml.YAMLError, LookupError, TypeError, AttributeError) as error:
        raise Refused("is damaged") from error
