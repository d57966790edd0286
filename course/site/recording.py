"""Records the outputs of a solved notebook, and caches them until the code that produced them changes."""

import contextlib
import hashlib
import os
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from grader.labs import Lab, harness_source, labs_up_to
from grader.writing import write_atomically
from nightrun.core.process import ProcessGroup
from nightrun.core.types import HarnessError

from .frames import Frames

PACKAGES = harness_source().parent
_RECORDER_MODULES = ("companion", "frames", "kernel", "local_paths", "phone", "recording", "widget_frames")


class Script(BaseModel):
    """Lists the code cells to run. It has no prose, so an edit to the prose does not change the cache key."""

    model_config = ConfigDict(frozen=True)

    slug: str
    cells: list[str]
    samples: list[dict[str, Any]] = []  # settings of the day's widgets that each get a run of their own


class Output(BaseModel):
    """Stores the output of one cell."""

    model_config = ConfigDict(frozen=True)

    html: str = ""
    frames: Frames | None = None


class Recording(BaseModel):
    """Stores the outputs of one lesson."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    outputs: list[Output]  # one for each cell of the script
    results: dict[str, str]  # the HTML of each variable that holds runs, for other pages to quote


def record(lab: Lab, script: Script, cache: Path, children: ProcessGroup) -> Recording:
    """Return the script's outputs from the cache, or run the script in a new process and cache them."""
    # This file is part of the key, so an entry in another version's format is never opened.
    path = cache / "notebooks" / f"{lab.name}-{cache_key(lab, script)}.json"
    with contextlib.suppress(FileNotFoundError, ValidationError):  # missing or damaged: run it again
        return Recording.model_validate_json(path.read_bytes())
    with tempfile.TemporaryDirectory(prefix="nightrun-site-", ignore_cleanup_errors=True) as scratch:
        script_file, recording_file, log = (
            Path(scratch, name) for name in ("script.json", "recording.json", "log")
        )
        script_file.write_text(script.model_dump_json(), encoding="utf-8")
        command = [sys.executable, "-P", "-m", "course.site.kernel", str(script_file), str(recording_file)]
        settings = {"NIGHTRUN_CACHE": str(cache), "TMPDIR": scratch, "IPYTHONDIR": scratch}
        environment = os.environ | settings | {"PYTHONPATH": str(PACKAGES)}
        for name in ("NBGRADER_EXECUTION", "NIGHTRUN_SEED"):
            environment.pop(name, None)
        with log.open("wb") as output:
            child = children.spawn(
                command, cwd=scratch, env=environment, stdout=output, stderr=subprocess.STDOUT
            )
        if child.wait() != 0:
            said = log.read_text(encoding="utf-8", errors="replace").strip()[-3000:]
            raise HarnessError(f"{lab.label}'s lesson failed. Fix this error and build again:\n{said}")
        write_atomically(path, recording_file.read_bytes())
        return Recording.model_validate_json(recording_file.read_bytes())


def cache_key(lab: Lab, script: Script) -> str:
    """Return a hash of the cells, the harness, the lab's code, and the code that turns results into HTML."""
    files = [
        *sorted(path for path in harness_source().rglob("*") if "__pycache__" not in path.parts),
        *sorted(lab.folder.rglob("*.py")),
        *sorted((PACKAGES / "grader").glob("*.py")),
        *sorted((PACKAGES / "grader" / "oldest_python").glob("*.py")),
        *sorted((PACKAGES / "grader" / "running").glob("*.py")),
        *sorted((PACKAGES / "course" / "notebook").glob("*.py")),
        *sorted((PACKAGES / "course" / "measure").glob("*.py")),
        *sorted((PACKAGES / "course" / "measure" / "recorded").glob("*")),
        *sorted((PACKAGES / "course" / "mystery").glob("*")),
        *sorted((lab.folder.parent / "mysteries").glob("*.py")),
        *(Path(__file__).with_name(f"{name}.py") for name in _RECORDER_MODULES),
    ]
    layouts = [(each.module, each.function, each.adds, each.headline_mutant) for each in labs_up_to(lab)]
    digest = hashlib.sha256(repr([script, layouts, sys.version_info[:2], version("matplotlib")]).encode())
    for path in filter(Path.is_file, files):
        digest.update(path.name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:24]
