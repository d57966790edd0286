"""Builds a lab's `harness` package from the core, each day's modules so far, and the learner's answers."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from nightrun.core.types import HarnessError

from .labs import Lab, harness_source, labs_up_to
from .writing import write_atomically

# A challenge does not need notekeeper or the scripted model.
_CHALLENGE_CORE = ("core/__init__.py", "core/git.py", "core/process.py", "core/types.py")


def lab_files(lab: Lab, answers: Mapping[int, str]) -> dict[str, bytes]:
    """Return every file of the lab's harness, by its path inside the package ("core/types.py").

    `answers` maps a day to its cell. A day without an answer uses the reference, and later days are ignored.
    A cell is stored unchanged, so the file has the same line numbers as the cell.
    """
    if lab.is_challenge:
        files = {"__init__.py": b'"""What this challenge supplies, and your answer."""\n'} | _read(
            ".", lab.source
        )
        files |= {name: data for each in _CHALLENGE_CORE for name, data in _read(each).items()}
    else:
        files = _read("__init__.py") | _read("core")
    for earlier in labs_up_to(lab):
        for name in earlier.adds if lab.is_challenge else (*earlier.adds, earlier.module):
            files |= _read(name)
            for package in PurePosixPath(name).parents[:-1]:
                files |= _read(f"{package}/__init__.py")
        if earlier.day in answers:
            files[earlier.module] = answers[earlier.day].encode()
    return dict(sorted(files.items()))


def assemble(lab: Lab, folder: Path, answers: Mapping[int, str]) -> Path:
    """Create or update `folder/harness/`, and return its path.

    Files that do not belong to the lab are not changed.
    """
    harness = folder / "harness"
    for name, content in lab_files(lab, answers).items():
        path = harness / name
        if not path.is_file() or path.read_bytes() != content:
            write_atomically(path, content)
    return harness


def lab_scripts(lab: Lab) -> dict[str, bytes]:
    """Return the scripts that run next to the harness: `checks.py`, `experiment.py` and what they import."""
    excluded = ("starter.py", "mutants.py", "views.py")
    paths = sorted(lab.folder.glob("*.py"))
    scripts = {path.name: path.read_bytes() for path in paths if path.name not in excluded}
    if lab.checks:
        scripts["checks.py"] = _checks_script(lab).encode()
    return scripts


def _checks_script(lab: Lab) -> str:
    """Generate the `checks.py` of a challenge that lists its checks in `lab.toml`."""
    tests = (
        f"@check({check.points}, {check.name!r})\n"
        f"def test_{check.id.replace('-', '_')}(seed):\n"
        f"    win({check.id!r}, seed, {check.share})\n"
        for check in lab.checks
    )
    return "\n\n".join(["from grader.checking import check, win\n", *tests])


def _read(name: str, root: Path | None = None) -> dict[str, bytes]:
    root = root or harness_source()
    start = root / name
    if not start.exists():
        raise HarnessError(f"A lab needs {start}, which does not exist. Check `adds` in its lab.toml.")
    paths = start.rglob("*") if start.is_dir() else [start]
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and path.parent.name != "__pycache__" and path.name != ".DS_Store"
    }
