"""Gradescope's export, which has a numbered folder for each hand-in and says in one file whose they are."""

from collections.abc import Iterator

import yaml

from nightrun.core.types import HarnessError

from ..files import Entry
from ..limits import Refused
from .folders import Children, inside
from .hand_in import HandIn, Platform

METADATA = "submission_metadata.yml"


def is_export(groups: Children) -> bool:
    return METADATA in groups and any(name.startswith("submission_") and name != METADATA for name in groups)


def exported(groups: Children, place: tuple[str, ...]) -> Iterator[HandIn]:
    """Yield a hand-in for each submitter. A folder that the file does not list keeps its own name."""
    submitters = _submitters(groups[METADATA][0])
    for folder, group in groups.items():
        if folder == METADATA:
            continue
        files = [entry for entry in inside(group) or group if entry.opener]
        for name, address, number in submitters.get(folder) or [(folder, "", "")]:
            student = name or address or folder
            yield HandIn(student, files, address, name, [], Platform.GRADESCOPE, place, (number,))


def _submitters(entry: Entry) -> dict[str, list[tuple[str, ...]]]:
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # which builds only texts, lists and mappings
    try:
        return {
            folder: [
                tuple(each.get(field, "").strip() for field in (":name", ":email", ":sid"))
                for each in about[":submitters"]
            ]
            for folder, about in yaml.load(entry.read(), loader).items()
        }
    except Refused as refusal:
        raise HarnessError(f"{METADATA} {refusal}.") from refusal
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise HarnessError(f"{METADATA} does not list the submitters. Export the hand-ins again.") from error
