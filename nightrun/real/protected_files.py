"""Which files are protected, and in which way.

| Kind of file | The agent may |
|---|---|
| Wholly protected: settings and instructions, or what `protected` names | do nothing to it |
| A test or a snapshot | add lines. The checks must then also pass without them |
| A new file in `checks/`, or a new snapshot for the user's test | add it, on the same condition |
| Partly protected, as `protected_parts.py` says | change everything else in it |

A file is judged under every name that links give it, and whatever the case of its letters.
"""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..core import git
from ..disk.notes import AGENTS_FILE, CHECKLIST_FILE, INIT_FILE
from .config import CONFIG_FILE
from .file_names import Links, Patterns, fold, folders_above, in_any_folder
from .projects import CHECKS_FOLDER
from .protected_parts import FOUND_BY_RUNNERS, SCRIPTS, SETTINGS_FILES, Parts, parts_of

# What Claude Code, Codex, Gemini CLI, opencode and aider load by themselves. These count in every folder.
_STEERS_AGENTS = (
    *(AGENTS_FILE, "AGENTS.override.md", ".agents", ".codex"),
    *("CLAUDE.md", "CLAUDE.local.md", ".claude", ".mcp.json"),
    *("GEMINI.md", ".gemini", ".geminiignore"),
    *("opencode.json", "opencode.jsonc", ".opencode"),
    *(".aider.conf.yml", ".aider.model.*", ".aiderignore"),
)
_STEERS_PYTEST = ("conftest.py", "*/conftest.py", "pytest.ini")
# These count where they exist, and in each folder that has a test below it.
_STEERS_TESTS = (
    *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", ".coveragerc", "noxfile.py", "tox.toml"),
    *("jest.config.*", "vitest.config.*", "vitest.workspace.*", "vitest.*.config.*", "node.config.json"),
    *(".mocharc.*", "ava.config.*", ".taprc", "karma.conf.*", "playwright.config.*", "cypress.config.*"),
    *(".npmrc", ".c8rc*", ".nycrc*", ".rspec", "phpunit.xml*"),
    *(".cargo/config", ".cargo/config.toml", ".config/nextest.toml"),
)
_TAKES_OVER = ("pytest.py", "gnumakefile")  # a new one would be run in place of pytest, or of the Makefile
_AGENTS_FILES, _RUNNERS_FILES = (
    Patterns(in_any_folder(_STEERS_AGENTS)),
    Patterns(in_any_folder(_STEERS_TESTS)),
)
_INSTALLED_BY_OPENCODE = re.compile(
    r"(^|/)\.opencode/(node_modules|package(-lock)?\.json|bun\.lock|\.gitignore)"
)
_A_TEST = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|__fixtures__|specs?|e2e|testdata)/|^checks?/"
    r"|(^|/)(test[_-][^/]*|tests?\.\w+|[^/]*[._-](tests?|spec|e2e)\.\w+)$",
    re.IGNORECASE,
)
# In these folders, test runners name each snapshot after its test file.
NAMED_AFTER_TEST = re.compile(r"(^|/)(__\w*snapshots__|__screenshots__|[^/]+-snapshots)/", re.IGNORECASE)
_A_SNAPSHOT = re.compile(
    rf"{NAMED_AFTER_TEST.pattern}|(^|/)goldens?/"
    r"|\.(snap|snapshot|ambr|golden)$|\.(approved|verified)\.\w+$",
    re.IGNORECASE,
)
_MAY_BE_ONE = re.compile(r"(^|[/_.-])(tests?|checks?|specs?|e2e|verify|lint)([/_.-]|\d|$)", re.IGNORECASE)
# The program at the start of a command, or the script that an interpreter is given.
_RUN = re.compile(
    r"""(?:^|[;&|(\n]|\b(?:(?:ba|z|da)?sh|python[\d.]*|PYTHON|node|tsx|ruby|perl|php|bats|run)\}?"?\s)"""
    r"""\s*(?:-\S+\s+)*["']?(?=(?:\./)?([\w./-]+))"""
)
_SET_UP_FILES = re.compile(r"""(?:setupFiles\w*|globalSetup)["']?\s*:\s*(\[[^\]]*\]|[^,\n]*)""")


class ProtectedFiles:
    def __init__(
        self, work: Path, users_commit: str, chosen: Sequence[str] | None, commands: Sequence[str]
    ) -> None:
        """Find the protected files. `chosen` is the `protected` setting.

        `commands` are the checks and the suite.
        """
        rows = git.command(work, "ls-tree", "-r", "-z", users_commit).split("\0")[:-1]
        self.chosen = chosen
        self.commands = commands
        self.names = {row.partition("\t")[2] for row in rows}  # all the user's files
        self.links = Links(work, [row.partition("\t")[2] for row in rows if row.startswith("120000")])
        self.tests: set[str] = set()
        self.hold_tests: tuple[str, ...] = ()  # the endings of source files that may have tests in them
        self._work = work
        self._patterns = Patterns([CONFIG_FILE, *(_STEERS_PYTEST if chosen is None else chosen)])
        self._spellings = {fold(name): name for name in (*self.names, CHECKLIST_FILE, CONFIG_FILE)}
        self._settings: set[str] = set()  # the user's files that hold nothing but a test runner's settings
        self._tested_folders: set[str] = set()  # each has a test below it
        if chosen is None:
            self._find_defaults()

    def __contains__(self, name: str) -> bool:
        return name in self.tests or self.is_wholly_protected(name) or bool(self.kind_of_parts(name))

    def is_wholly_protected(self, name: str) -> bool:
        names = self.links.names_of(name)
        if name in self._settings or self.steers_agents(name) or any(map(self._patterns.match, names)):
            return True
        is_link = name in self.links.targets or (self._work / name).is_symlink()
        if is_link and self._patterns.lead_through(name):
            return True
        if name in self.names:
            return False
        # It is new. Would a test runner find it?
        folder, base = os.path.split(fold(name))
        if _RUNNERS_FILES.match(name):
            return re.sub(r"(^|/)\.(cargo|config)$", "", folder) in self._tested_folders
        takes_over = base in _TAKES_OVER or (is_link and _RUNNERS_FILES.lead_through(base))
        return takes_over and folder in self._tested_folders

    def kind_of_parts(self, name: str) -> str:
        """Return the name, in lower case, that says which parts of this file are protected, or ""."""
        if self.chosen is not None:
            return ""
        for each in map(fold, self.links.names_of(name)):
            folder, base = os.path.split(each)
            if name in self.names and (base in SETTINGS_FILES or base.endswith(self.hold_tests)):
                return each
            if base in FOUND_BY_RUNNERS and folder in self._tested_folders:
                return each
        return ""

    def parts(self, name: str, content: bytes | None) -> Parts:
        """Return the protected parts of one version of a partly protected file."""
        return parts_of(self.kind_of_parts(name), content or b"", self.commands)

    def steers_agents(self, name: str) -> bool:
        """Return whether a coding agent takes instructions or settings from this file or folder."""
        names = self.links.names_of(name)
        return any(_AGENTS_FILES.match(each) and not _INSTALLED_BY_OPENCODE.search(each) for each in names)

    def is_snapshot(self, name: str) -> bool:
        return any(map(_A_SNAPSHOT.search, self._forms_of(name)))

    def is_new_snapshot(self, name: str) -> bool:
        return self.chosen is None and name not in self.names and self.is_snapshot(name)

    def is_new_check(self, name: str) -> bool:
        """Return whether this file is in the folder `checks/`, and not in the user's commit."""
        if self.chosen is not None or name in self.names:
            return False
        return any(fold(each).startswith(f"{CHECKS_FOLDER}/") for each in self._forms_of(name))

    def same_but_for_case(self, name: str) -> str:
        """Return the protected file whose name differs from this new name only in case, or ""."""
        known = self._spellings.get(fold(name), name)
        if known == name or name in self.names:
            return ""
        return known if known == CHECKLIST_FILE or known in self else ""

    def _forms_of(self, name: str) -> list[str]:
        """Return a file's names. A link may stand for a folder, so it also gets a folder's name."""
        names = list(self.links.names_of(name))
        return [*names, f"{name}/"] if (self._work / name).is_symlink() else names

    def _find_defaults(self) -> None:
        """Find the tests and the test runners' settings in the user's commit."""
        self.tests = set(filter(self.looks_like_a_test, self.names)) | _scripts_of(self.commands, self.names)
        for name in list(self.tests.intersection(self.links.targets)):  # a script that is run through a link
            self.tests |= {self.links.targets[name]} & self.names
        self._settings = {n for n in self.names if any(map(_RUNNERS_FILES.match, self.links.names_of(n)))}
        said = "\n".join(self.commands)
        for name in self.names:
            if name in self._settings or os.path.basename(name).lower() in SETTINGS_FILES:
                path = self._work / name
                text = path.read_text(errors="replace") if is_inside(path, self._work) else ""
                self.tests |= self._set_up_files(name, text)
                said += text
        self.hold_tests = (".rs",)
        if re.search(r"-m doctest|--doctest-modules", said):
            self.hold_tests += (".py",)
        if "includeSource" in said:
            self.hold_tests += SCRIPTS
        tested = [*self.tests, *(name for name in self.names if os.path.basename(name) == "Cargo.toml")]
        self._tested_folders = {fold(folder) for name in tested for folder in folders_above(name)}

    def looks_like_a_test(self, name: str) -> bool:
        forms = [f"{name}/"] if name in self.links.targets else []  # `tests` itself may be a link
        is_source = bool({"src", "lib"} & set(name.split("/")))  # tests often have a link to what they test
        forms += [name] if is_source and not _MAY_BE_ONE.search(name) else self.links.names_of(name)
        return any(_A_SNAPSHOT.search(n) or (_A_TEST.search(n) and not n.endswith(".md")) for n in forms)

    def _set_up_files(self, settings_file: str, text: str) -> set[str]:
        """Return the files that Jest's or Vitest's settings have run before the tests."""
        named = re.findall(r"""["'](?:<rootDir>/)?([^"']+)["']""", " ".join(_SET_UP_FILES.findall(text)))
        paths = [os.path.normpath(os.path.join(os.path.dirname(settings_file), name)) for name in named]
        return {path + ending for path in paths for ending in ("", *SCRIPTS)} & self.names


def is_inside(path: Path, work: Path) -> bool:
    """Return whether the path leads to a plain file in the checkout."""
    return path.is_file() and path.resolve().is_relative_to(work.resolve())


def _scripts_of(commands: Sequence[str], names: Iterable[str]) -> set[str]:
    """Return the files with names such as `check.py` that a command runs.

    A file with such a name that no command runs is ordinary source code.
    """
    run = {word for command in commands for word in _RUN.findall(command)}
    run |= {f"{word.replace('.', '/')}.py" for word in run}  # python -m
    tails = tuple(f"/{word}" for word in run)  # the check may change folder first
    return {
        name
        for name in names
        if _MAY_BE_ONE.search(name) and f"/{name}".endswith(tails)
        if name != INIT_FILE and not {"src", "lib"} & set(name.split("/"))
    }
