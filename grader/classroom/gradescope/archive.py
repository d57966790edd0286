"""Builds the zip file that an instructor uploads to Gradescope."""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from enum import StrEnum
from importlib import metadata
from pathlib import Path

from nightrun.core.types import HarnessError

from ...labs import Lab, data_root, harness_source
from ...translation import translations_folder

SETTINGS = "nightrun.json"
_SCRIPTS = ("setup.sh", "run_autograder")
# Grading does not need the packages for notebooks, the site or models.
_NOT_NEEDED = re.compile(r"anthropic|openai|ipy|jupy|matplotlib|mkdocs|nb")


class Visibility(StrEnum):
    """When students can see the results of their checks. The values are Gradescope's."""

    VISIBLE = "visible"
    AFTER_DUE_DATE = "after_due_date"
    AFTER_PUBLISHED = "after_published"


def autograder(labs: Sequence[Lab], seed: int, visibility: Visibility) -> bytes:
    settings = {"labs": [lab.key for lab in labs], "seed": seed, "visibility": visibility}
    files = {name: Path(__file__).with_name(name).read_bytes() for name in _SCRIPTS}
    files[SETTINGS] = json.dumps(settings, indent=1).encode()
    files["requirements.txt"] = "".join(f"{line}\n" for line in _requirements()).encode()
    files |= {f"course/{name}": path.read_bytes() for name, path in course_files()}
    # The translations contain marking guides, so they are not among the files that an answer can read.
    for path in sorted(filter(Path.is_file, translations_folder().rglob("*"))):
        files[f"course/{path.relative_to(data_root()).as_posix()}"] = path.read_bytes()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in _SCRIPTS else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def seed_in(path: Path) -> int | None:
    """Return the seed of the autograder at this path, or None if there is no file.

    Raises HarnessError if the file is not an autograder.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            return int(json.loads(archive.read(SETTINGS))["seed"])
    except FileNotFoundError:
        return None
    except (zipfile.BadZipFile, LookupError, ValueError, TypeError) as error:
        raise HarnessError(
            f"{path} exists, and is not one of the course's autograders. Use another file name."
        ) from error


def course_files() -> Iterator[tuple[str, Path]]:
    """Yield the files that the checks need, each with its path in a checkout."""
    folders = [
        harness_source(),
        harness_source().with_name("grader"),
        data_root() / "labs",
        data_root() / "notebooks",
    ]
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder.parent)
            if path.is_file() and "__pycache__" not in name.parts and path.name != "marking.toml":
                yield name.as_posix(), path


def _requirements() -> Iterator[str]:
    """Yield the course's own dependencies at the versions that are installed here."""
    for requirement in metadata.requires("nightrun") or ():
        name = re.split(r"[^\w.-]", requirement)[0]
        if "extra ==" not in requirement and not _NOT_NEEDED.match(name):
            yield f"{name}=={metadata.version(name)}"
