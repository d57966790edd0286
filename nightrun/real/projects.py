"""What `nightrun init` can tell from a project's files: how to install it, and how to run its tests."""

import contextlib
import json
import re
import shlex
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core import git
from ..decoding import read_text
from ..disk.notes import INIT_FILE

CHECKS_FOLDER = "checks"  # where the guide keeps the tests of features that are yet to be built

_NAMES_CHECKS = re.compile(rb"""[ "'/]checks[/"']""")
_FOR_TESTS = ("test", "tests", "testing", "dev")  # names of extras and groups, best first
_REQUIREMENTS = (
    "requirements.txt",
    *(f"requirements{gap}{name}.txt" for gap in "-_/" for name in _FOR_TESTS),
    *(f"{name}{gap}requirements.txt" for gap in "-_/" for name in _FOR_TESTS),
)
_NODE = {  # by the lock file
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci --no-audit --no-fund"),
    "": ("npm", "npm install --no-audit --no-fund --no-package-lock"),
}


@dataclass(frozen=True)
class Project:
    kind: str
    set_up: str  # lines for init.sh
    suite: str = ""


def projects_in(repo: Path) -> list[Project]:
    names = _names_in(repo)
    others = [each for each in (_node(repo, names), _cargo(repo, names), _go(names)) if each]
    python = _python(repo, names, is_alone=not others)
    return [python, *others] if python else others


def uses_checks_folder(repo: Path) -> bool:
    """Return whether the project's own code or scripts use a top folder `checks`."""
    scripts = [repo / name for name in ("package.json", "Makefile", "pyproject.toml", "Cargo.toml")]
    is_named = any(path.is_file() and _NAMES_CHECKS.search(path.read_bytes()) for path in scripts)
    code = (name for name in _names_in(repo) if name.startswith(f"{CHECKS_FOLDER}/"))
    return is_named or any(re.search(r"(?<!_test)\.go$|/__init__\.py$", name) for name in code)


def _names_in(repo: Path) -> set[str]:
    return set(git.command(repo, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"))


def _python(repo: Path, names: set[str], is_alone: bool) -> Project | None:
    """Return the Python project in `repo`, or None.

    Scripts with tests but no packaging count as a project, unless the repository has one in another language.
    """
    settings: dict[str, Any] = {}
    if (repo / "pyproject.toml").is_file():
        with contextlib.suppress(tomllib.TOMLDecodeError):  # pip will name the line
            settings = tomllib.loads(read_text(repo / "pyproject.toml"))
    lists = [name for name in _REQUIREMENTS if name in names]
    is_package = "setup.py" in names or bool(settings.keys() & {"project", "build-system"})
    files = [Path(name) for name in names if name.endswith(".py")]
    tests = [file for file in files if file.stem.startswith("test_") or file.stem.endswith("_test")]
    if not (is_package or lists or (tests and is_alone)):
        return None
    has_suite = any(file.parts[0] != CHECKS_FOLDER for file in tests)
    suite = ".venv/bin/python -m pytest -q" if has_suite else ""
    watched: list[str] = [name for name in ("pyproject.toml", "setup.py", "setup.cfg") if name in names]
    extras = _extras(repo, settings, watched)
    groups = [name for name in _FOR_TESTS if name in settings.get("dependency-groups", {})]

    # pytest is installed even if there is no test yet, since the checks are written after this.
    if "uv.lock" in names:
        options = [*(f"--extra {name}" for name in extras[:1]), *(f"--group {name}" for name in groups[:1])]
        commands = [
            "unset VIRTUAL_ENV",
            " ".join(["uv sync --quiet --locked", *options]),
            "uv pip install --quiet --python .venv pytest",
        ]
        return Project("Python, with uv", _once(".venv", ["pyproject.toml", "uv.lock"], commands), suite)
    pip = ".venv/bin/python -m pip install --quiet"
    wanted = ["-e", f".[{extras[0]}]" if extras else "."] if is_package else []
    wanted += [word for name in lists for word in ("-r", name)]
    commands = ["python3 -m venv .venv"]
    if groups:
        commands.append(f"{pip} 'pip>=25.1'")  # the first that installs a group
        wanted += ["--group", groups[0]]
    wanted += dict.fromkeys([*_tools_of_poetry(settings), "pytest"])
    commands.append(f"{pip} {shlex.join(wanted)}")
    return Project("Python, with pip", _once(".venv", [*watched, *lists] or [INIT_FILE], commands), suite)


def _extras(repo: Path, settings: dict[str, Any], packaging: list[str]) -> list[str]:
    """Return the package's extras for tests, the best one first."""
    declared = set(settings.get("project", {}).get("optional-dependencies", {}))
    for name in packaging:
        if name != "pyproject.toml" and "project" not in settings:
            after = read_text(repo / name).partition("extras_require")[2]
            declared |= set(re.findall(r"""\b(\w+)["']?\s*[:=]""", after))
    return [name for name in _FOR_TESTS if name in declared]


def _tools_of_poetry(settings: dict[str, Any]) -> list[str]:
    """Return the packages in Poetry's group for tests, which pip does not read."""
    poetry = settings.get("tool", {}).get("poetry", {})
    groups = [poetry.get("group", {}).get(name, {}).get("dependencies", {}) for name in _FOR_TESTS]
    packages: dict[str, Any] = next(filter(None, [*groups, poetry.get("dev-dependencies")]), {})
    # An entry with no version names a path or a repository. Its name alone would mean another package.
    return [name for name, wanted in packages.items() if isinstance(wanted, str) or "version" in wanted]


def _node(repo: Path, names: set[str]) -> Project | None:
    if "package.json" not in names:
        return None
    scripts: dict[str, Any] = {}
    with contextlib.suppress(ValueError, TypeError, KeyError):
        scripts = dict(json.loads(read_text(repo / "package.json"))["scripts"])
    lock = next(name for name in _NODE if not name or name in names)
    tool, install = _NODE[lock]
    lines = _once("node_modules", ["package.json", lock] if lock else ["package.json"], [install])
    if "build" in scripts:
        lines += f"{tool} run build\n"
    has_tests = "no test specified" not in str(scripts.get("test", "no test specified"))
    suite = f"{tool} test" if has_tests else ""
    tests = (name for name in names if re.search(r"\.(test|spec)\.|__tests__/", name))
    fails_with_no_test = re.search(r"(^|&& )(vitest|jest)\b[^&|;]*$", str(scripts.get("test")))
    if fails_with_no_test and all(name.startswith(f"{CHECKS_FOLDER}/") for name in tests):
        suite += " -- --passWithNoTests" if tool == "npm" else " --passWithNoTests"
    return Project(f"Node, with {tool}", lines, suite)


def _cargo(repo: Path, names: set[str]) -> Project | None:
    if "Cargo.toml" not in names:
        return None
    options = " --workspace" if "[workspace]" in read_text(repo / "Cargo.toml") else ""
    locked = " --locked" if "Cargo.lock" in names else ""
    lines = f"\ncargo fetch --quiet{locked}\nmkdir -p target && echo '*' > target/.gitignore\n"
    return Project("Rust, with Cargo", lines, f"cargo test --quiet{options}")


def _go(names: set[str]) -> Project | None:
    if "go.mod" not in names:
        return None
    return Project("Go", "\ngo mod download\n", "go test ./...")


def _once(folder: str, watched: list[str], commands: list[str]) -> str:
    """Return shell lines that run `commands` only when the watched files have changed.

    The commands install into `folder`, which gets its own `.gitignore`.
    """
    keep = f"mkdir -p {folder} && echo '*' > {folder}/.gitignore"
    body = "".join(f"    {line}\n" for line in (*commands, keep, f'echo "$wanted" > {folder}/.installed'))
    test = f'[ "$wanted" != "$(cat {folder}/.installed 2>/dev/null)" ]'
    return f"\nwanted=$(cat {shlex.join(watched)} | cksum)\nif {test}; then\n{body}fi\n"
