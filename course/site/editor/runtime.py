"""Downloads CodeMirror and Pyodide with npm, and bundles them. The bundle is cached between builds."""

import gzip
import hashlib
import os
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from importlib import metadata, util
from pathlib import Path

from filelock import FileLock

from nightrun.core.types import HarnessError

# Each comes from this environment, so the page has the versions that the installed grader has.
LIBRARIES = {
    "pytest": ("pytest", "_pytest", "py"),
    **{name: (name,) for name in ("filelock", "iniconfig", "markupsafe", "packaging", "pluggy", "pygments")},
}
_COMPRESSED = {
    "worker": "bundled/worker.js",
    "python": "node_modules/pyodide/pyodide.asm.wasm",
    "library": "bundled/library.zip",
}
_PYODIDE = """\
Pyodide is under the Mozilla Public License 2.0, and its source is at https://github.com/pyodide/pyodide.
It holds CPython, under the Python Software Foundation's licence: https://docs.python.org/3/license.html
"""


class RuntimeUnavailable(HarnessError):
    """Signals that this machine cannot bundle the editor. The site is then built without it."""


def build_runtime(sources: Path, cache: Path) -> Path:
    """Return a folder with editor.js, licences.txt, and a compressed NAME.bin for each part of Python."""
    if not (shutil.which("npm") and shutil.which("node")):
        raise RuntimeUnavailable("The editor needs Node.js and npm. Install them and build again.")
    files = sorted(path for path in sources.glob("[!.]*") if path.is_file())
    digest = hashlib.sha256(repr([metadata.version(name) for name in LIBRARIES]).encode())
    for path in (*files, Path(__file__)):
        digest.update(path.name.encode() + path.read_bytes())
    folder = cache / "editor" / digest.hexdigest()[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:  # a rename cannot cross disks
                for path in files:
                    shutil.copy(path, scratch)
                _bundle(Path(scratch)).rename(folder)
    return folder


def compressed(content: bytes) -> bytes:
    return gzip.compress(content, 6, mtime=0)


def _bundle(work: Path) -> Path:
    """Install and bundle the npm packages in `work`, and return the folder with the result."""
    install = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
    fail_fast = ["--fetch-retries=1", "--fetch-retry-mintimeout=1000"]  # or npm retries for minutes
    if said := _run_for_error([*install, *fail_fast, "--loglevel=error"], work):
        raise RuntimeUnavailable(
            f"npm could not install the editor's packages. Fix this and build again:\n{said}"
        )
    with (
        zipfile.ZipFile(work / "node_modules/pyodide/python_stdlib.zip") as standard,
        zipfile.ZipFile(work / "library.zip", "w") as library,
    ):
        for name in standard.namelist():
            library.writestr(name, standard.read(name))
        for name, path in _library_files():
            library.writestr(name, path.read_bytes())
    if said := _run_for_error(["node", "build.js"], work):
        raise RuntimeUnavailable(f"site/editor/build.js failed. It needs Node.js 18 or newer.\n{said}")
    made = work / "made"
    made.mkdir()
    shutil.copy(work / "bundled/editor.js", made)
    for name, place in _COMPRESSED.items():
        # Not .gz, which some servers would tell the browser to unpack.
        (made / f"{name}.bin").write_bytes(compressed((work / place).read_bytes()))
    (made / "licences.txt").write_text("\n\n".join([_PYODIDE, *_licences(work)]), encoding="utf-8")
    return made


def _run_for_error(command: list[str], work: Path) -> str:
    """Run a command in `work`. Return its error output if it fails, and "" if it succeeds."""
    environment = os.environ | {"NO_COLOR": "1", "NO_UPDATE_NOTIFIER": "1"}
    done = subprocess.run(
        command, cwd=work, env=environment, capture_output=True, text=True, errors="replace"
    )
    return (done.stderr.strip()[-1500:] or f"exit status {done.returncode}") if done.returncode else ""


def _library_files() -> Iterator[tuple[str, Path]]:
    for module in (module for modules in LIBRARIES.values() for module in modules):
        spec = util.find_spec(module)
        assert spec and spec.origin  # the course depends on each
        top = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
        for path in sorted(top.rglob("*.py")) if top.is_dir() else [top]:
            yield path.relative_to(top.parent).as_posix(), path


def _licences(work: Path) -> Iterator[str]:
    for name in LIBRARIES:
        for file in metadata.files(name) or ():
            if file.name.startswith("LICENSE"):
                yield f"== {name} ==\n\n{file.read_text('utf-8')}"
    modules = work / "node_modules"
    for path in sorted([*modules.glob("*/LICENSE"), *modules.glob("@*/*/LICENSE")]):
        yield f"== {path.parent.relative_to(modules)} ==\n\n{path.read_text('utf-8')}"
