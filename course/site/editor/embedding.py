"""Adds the editor's files to a draft of the site, and prepares the editor's settings for each page."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.answers import MARKER, starter_cell
from grader.assembly import lab_files, lab_scripts
from grader.checks import list_checks
from grader.labs import Lab, harness_source, labs_up_to

from ..draft import Draft
from .runtime import compressed

PACKAGES = harness_source().parent
# The course's own code that a page runs, beside its lab's.
_SHARED = (
    *("grader/*.py", "grader/oldest_python/*.py", "grader/running/*.py", "course/site/in_browser/*.py"),
    *("course/__init__.py", "course/site/__init__.py"),
    *(f"course/notebook/{name}.py" for name in ("__init__", "feedback", "scores", "show")),
    *(f"nightrun/{name}.py" for name in ("__init__", "core/__init__", "core/process", "core/types")),
)


@dataclass(frozen=True)
class Editor:
    """Describes one page's editor. Its addresses contain hashes, so a browser never mixes two builds."""

    script: str
    licences: str
    megabytes: int
    settings: dict[str, Any]


def add_editors(draft: Draft, runtime: Path, labs: Sequence[Lab]) -> dict[str, Editor]:
    """Write the editor's files, and return an Editor, by slug, for each lab that a browser can check."""
    folder = f"editor/{runtime.name}"
    for path in runtime.iterdir():
        draft.write(f"{folder}/{path.name}", path.read_bytes())
    shared = {
        path.relative_to(PACKAGES).as_posix(): path.read_bytes()
        for pattern in _SHARED
        for path in sorted(PACKAGES.glob(pattern))
    }
    editors = {}
    for lab in (lab for lab in labs if not lab.needs_processes):
        files = {name: content.decode() for name, content in (shared | dict(_lab_sources(lab))).items()}
        course = compressed(json.dumps(files).encode())
        places = {path.stem: f"{folder}/{path.name}" for path in sorted(runtime.glob("*.bin"))}
        places["course"] = f"editor/{lab.name}-{hashlib.sha256(course).hexdigest()[:16]}.bin"
        draft.write(places["course"], course)
        sizes = {name: (draft.folder / place).stat().st_size for name, place in places.items()}
        settings = {
            "lab": str(lab.key),
            "slug": lab.slug,
            "starter": starter_cell(lab).removeprefix(f"{MARKER}\n"),
            "marker": MARKER,
            "checks": len(list_checks(lab)),
            "notebook": f"@root/notebooks/{lab.slug}.ipynb",
            "parts": {name: {"address": f"@top/{places[name]}", "size": sizes[name]} for name in places},
        }
        megabytes = round(sum(sizes.values()) / 1e6)
        editors[lab.slug] = Editor(f"{folder}/editor.js", f"{folder}/licences.txt", megabytes, settings)
    return editors


def _lab_sources(lab: Lab) -> Iterator[tuple[str, bytes]]:
    """Yield the lab's files with their paths in a clone. The starter replaces the reference answer."""
    for name, content in lab_files(lab, {lab.day: starter_cell(lab)}).items():
        supplied = lab.is_challenge and not name.startswith("core/")
        yield (f"labs/{lab.slug}/harness/{name}" if supplied else f"nightrun/{name}"), content
    for name, content in lab_scripts(lab).items():
        yield f"labs/{lab.slug}/{name}", content
    for each in labs_up_to(lab):
        yield f"labs/{each.slug}/lab.toml", (each.folder / "lab.toml").read_bytes()
