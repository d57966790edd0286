"""Which files a step may not change, even if its checks would pass. `ChangeFilter` puts such changes back.

| Kind of file | The agent may |
|---|---|
| Wholly protected: settings and instructions, or what `protected` names | do nothing to it |
| A test or a snapshot | add lines. The checks must then also pass without them |
| Partly protected, as `protected_parts.py` says | change everything else in it |

A file is judged under every name that links give it, and whatever the case of its letters.
"""

import contextlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ..core import git
from ..core.types import Feature
from ..disk.notes import AGENTS_FILE, CHECKLIST_FILE, INIT_FILE
from .commits import BY_HAND, contains
from .config import CONFIG_FILE, Config
from .file_names import Links, Patterns, fold, folders_above, in_any_folder
from .protected_parts import FOUND_BY_RUNNERS, SCRIPTS, SETTINGS_FILES, Parts, parts_of

Originals = Mapping[str, str]  # tests that have gained lines, each with a commit that has it without them

MOST_NAMED = 10  # files in one message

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
_A_SNAPSHOT = re.compile(
    r"(^|/)(__\w*snapshots__|__screenshots__|[^/]+-snapshots|goldens?)/"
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
_AN_IMPORT = re.compile(rb"\s*(import|use|from \S+ import)\s|\s*(const|let|var)\s.*\brequire\([^()]*\);?$")


class Protection:
    """The protected files: those that `protected` names or, by default, the tests and what runs them."""

    def __init__(
        self,
        work: Path,
        users_commit: str,
        config: Config,
        features: Sequence[Feature],
        accepted: Mapping[str, str] | None = None,
    ) -> None:
        """`work` is a checkout whose last commit is `users_commit`, or has it merged in.

        `accepted` names the files whose proposed change the user accepted, each with a commit that has it.
        """
        self._work = work
        self._users_commit = users_commit
        self._start = git.head(work)
        self._commands = list(dict.fromkeys([*(feature.check for feature in features), config.suite]))
        self._chosen = config.protected
        listed = git.command(work, "ls-tree", "-r", "-z", users_commit).split("\0")[:-1]
        self._names = {row.partition("\t")[2] for row in listed}
        self._links = Links(work, [row.partition("\t")[2] for row in listed if row.startswith("120000")])
        self._patterns = Patterns([CONFIG_FILE, *(_STEERS_PYTEST if self._chosen is None else self._chosen)])

        self.tests: set[str] = set()  # they may gain lines, and may not lose any
        self._settings: set[str] = set()  # the user's files that hold nothing but a test runner's settings
        self._tested_folders: set[str] = set()  # each has a test below it
        self._hold_tests: tuple[str, ...] = ()  # the endings of source files that may have tests in them
        if self._chosen is None:
            self._find_defaults()
        self._spellings = {fold(name): name for name in (*self._names, CHECKLIST_FILE, CONFIG_FILE)}

        self._accepted, overtaken = self._sort_accepted(accepted or {})
        self._baselines: dict[str, str] = {}  # for each test whose accepted change arrived in this run
        extended = self._tests_extended_since(users_commit) - overtaken
        self._extended = {name: self._accepted.get(name, users_commit) for name in extended}
        for name in extended.intersection(self._accepted):
            if not self._has_accepted_change(name, self._content(name, "HEAD")):
                self._extended[name] = users_commit
            elif self._content(name, self._accepted[name]) in (None, self._content(name, "HEAD")):
                self._note_accepted_change(name)

    # Judging a change.

    def among(self, names: Iterable[str]) -> list[str]:
        """Return those of the files that are protected, wholly or in part."""
        return sorted(
            name
            for name in set(names)
            if name in self.tests or self._is_wholly_protected(name) or self._kind_of_parts(name)
        )

    def objection(self, name: str, content: bytes | None) -> str:
        """Return why a protected file may not have this content, or "". None stands for no plain file."""
        if self._has_accepted_change(name, content):
            return ""
        if self._is_wholly_protected(name):
            return "it is protected"
        if name in self.tests:
            if _keeps_lines(self._content(name, self._baseline(name)), content):
                return ""
            return "it is a protected test, to which lines may only be added"
        for part in self._changed_parts(name, content):
            if self._kind_of_parts(name).endswith(self._hold_tests) and "vite.config." not in name:
                return f"its `{part}` belongs to a protected test. You may only add new tests beside it"
            return f"its `{part}` decides how the tests run, and is protected"
        return ""

    def find_tampering(self, changed: Mapping[str, Path]) -> str:
        """Return an objection if a protected file is among those that a round of checks changed, or ""."""
        for name in self.among(changed):
            content = changed[name].read_bytes() if changed[name].is_file() else None
            if name in self.tests or self.objection(name, content):
                return f"Running the checks changed {name}, which is protected."
        return ""

    def same_but_for_case(self, name: str) -> str:
        """Return the protected file that a Mac or Windows would take this new name for, or ""."""
        known = self._spellings.get(fold(name), name)
        if known == name or name in self._names:
            return ""
        return known if known == CHECKLIST_FILE or self.among([known]) else ""

    def steers_agents(self, name: str) -> bool:
        """Return whether a coding agent takes instructions or settings from this file."""
        names = self._links.names_of(name)
        return any(_AGENTS_FILES.match(each) and not _INSTALLED_BY_OPENCODE.search(each) for each in names)

    # Tests that have gained lines.

    def originals(self, changed: Iterable[str] = ()) -> Originals:
        """Return the tests that have gained lines, on the branch or in the `changed` files.

        A new line can switch a test off. So the checks must also pass with these files as they were.
        """
        tests = self.tests.intersection(changed)
        originals = {name: self._baseline(name) for name in tests} | self._extended
        for name in self._with_accepted_change(tests):
            originals[name] = self._accepted[name]
            if self._content(name, originals[name]) is None:  # the user agreed to delete it
                del originals[name]
        return originals

    def note_accepted(self, changed: Iterable[str]) -> None:
        """Record that changes to these files are now on the branch."""
        tests = self.tests.intersection(changed)
        self._extended = dict(self.originals(tests))
        for name in self._with_accepted_change(tests):
            if name not in self._extended:
                self._note_accepted_change(name)

    @contextlib.contextmanager
    def trusting(self, names: Iterable[str]) -> Iterator[None]:
        """Inside this block, let the checks see these tests only as the commit in hand has them."""
        extended, trusted = self._extended, set(names)
        self._extended = {name: commit for name, commit in extended.items() if name not in trusted}
        try:
            yield
        finally:
            self._extended = extended

    # Saying what is protected.

    def summary(self) -> list[str]:
        """Return a few sentences that list what is protected in this project."""
        users = sorted(self._names)
        if self._chosen is None:
            whole = [name for name in users if self._is_wholly_protected(name)]
        else:
            whole = [*self._chosen, *filter(self.steers_agents, users)]
        parts = [
            f"{part} in {name}"
            for name in users
            if os.path.basename(kind := self._kind_of_parts(name)) in SETTINGS_FILES
            for part, value in parts_of(kind, self._content(name, "HEAD") or b"", self._commands).items()
            if value and not part.startswith("workspace member")
        ]
        fixed = [*dict.fromkeys([CONFIG_FILE, AGENTS_FILE, *whole]), *parts]
        endings = [ending for ending in self._hold_tests if any(name.endswith(ending) for name in users)]
        inline = f", or the tests inside {' and '.join(endings)} files" if endings else ""
        lines = [f"The agent may not change: {_shortened(fixed)}{inline}."]
        if self.tests:
            lines.append(f"It may only add lines to: {_shortened(sorted(self.tests))}.")
        return lines

    def describe(self) -> str:
        """Return what the agent is told: what is protected, and how to propose a change to it."""
        lines = [
            line.replace("The agent may", "You may").replace("It may", "You may") for line in self.summary()
        ]
        lines.append(
            "Any other change to those, or a new settings file for a test runner or an agent, is put back. "
            "If your feature really needs one, make it all the same, and say why in a line that starts with "
            "`PROPOSAL:`. A person then decides."
        )
        awaited: dict[str, list[str]] = {}
        for name, commit in self._accepted.items():
            if not self._has_accepted_change(name, self._content(name, "HEAD")):
                awaited.setdefault(commit[:12], []).append(name)
        lines += [
            f"A person accepted a change to {_shortened(names)}, so you may make it. `git show {commit}` has "
            "it, with the earlier work on its feature."
            for commit, names in awaited.items()
        ]
        return "\n".join(lines)

    # Which kind a file is.

    def _find_defaults(self) -> None:
        """Find the tests and the test runners' settings in the user's commit."""
        self.tests = set(filter(self._looks_like_a_test, self._names)) | _scripts_of(
            self._commands, self._names
        )
        for name in list(self.tests.intersection(self._links.targets)):  # a script that is run through a link
            self.tests |= {self._links.targets[name]} & self._names
        self._settings = {n for n in self._names if any(map(_RUNNERS_FILES.match, self._links.names_of(n)))}
        said = "\n".join(self._commands)
        for name in self._names:
            if name in self._settings or os.path.basename(name).lower() in SETTINGS_FILES:
                path = self._work / name
                text = path.read_text(errors="replace") if _is_inside(path, self._work) else ""
                self.tests |= self._set_up_files(name, text)
                said += text
        self._hold_tests = (".rs",)
        if re.search(r"-m doctest|--doctest-modules", said):
            self._hold_tests += (".py",)
        if "includeSource" in said:
            self._hold_tests += SCRIPTS
        tested = [*self.tests, *(name for name in self._names if os.path.basename(name) == "Cargo.toml")]
        self._tested_folders = {fold(folder) for name in tested for folder in folders_above(name)}

    def _looks_like_a_test(self, name: str) -> bool:
        forms = [f"{name}/"] if name in self._links.targets else []  # `tests` itself may be a link
        is_source = bool({"src", "lib"} & set(name.split("/")))  # tests often have a link to what they test
        forms += [name] if is_source and not _MAY_BE_ONE.search(name) else self._links.names_of(name)
        return any(_A_SNAPSHOT.search(n) or (_A_TEST.search(n) and not n.endswith(".md")) for n in forms)

    def _set_up_files(self, settings_file: str, text: str) -> set[str]:
        """Return the files that Jest's or Vitest's settings have run before the tests."""
        named = re.findall(r"""["'](?:<rootDir>/)?([^"']+)["']""", " ".join(_SET_UP_FILES.findall(text)))
        paths = [os.path.normpath(os.path.join(os.path.dirname(settings_file), name)) for name in named]
        return {path + ending for path in paths for ending in ("", *SCRIPTS)} & self._names

    def _is_wholly_protected(self, name: str) -> bool:
        names = self._links.names_of(name)
        if name in self._settings or self.steers_agents(name) or any(map(self._patterns.match, names)):
            return True
        is_link = name in self._links.targets or (self._work / name).is_symlink()
        if is_link and self._patterns.lead_through(name):
            return True
        if name in self._names:
            return False
        # It is new. Would a test runner find it?
        folder, base = os.path.split(fold(name))
        if _RUNNERS_FILES.match(name):
            return re.sub(r"(^|/)\.(cargo|config)$", "", folder) in self._tested_folders
        takes_over = base in _TAKES_OVER or (is_link and _RUNNERS_FILES.lead_through(base))
        return takes_over and folder in self._tested_folders

    def _kind_of_parts(self, name: str) -> str:
        """Return the name, in lower case, that says which parts of this file are protected, or ""."""
        if self._chosen is not None:
            return ""
        for each in map(fold, self._links.names_of(name)):
            folder, base = os.path.split(each)
            if name in self._names and (base in SETTINGS_FILES or base.endswith(self._hold_tests)):
                return each
            if base in FOUND_BY_RUNNERS and folder in self._tested_folders:
                return each
        return ""

    # Comparing versions of a file.

    def _changed_parts(self, name: str, content: bytes | None) -> list[str]:
        """Return the parts that differ from the branch. Those that the agent itself added do not count."""
        users = self._parts(name, self._users(name))
        if not users:
            return []
        was, now = self._parts(name, self._content(name, "HEAD")), self._parts(name, content)
        accepted = (
            self._parts(name, self._content(name, self._accepted[name])) if name in self._accepted else was
        )
        return [part for part in users if now.get(part) not in (was.get(part), accepted.get(part))]

    def _parts(self, name: str, content: bytes | None) -> Parts:
        return parts_of(self._kind_of_parts(name), content or b"", self._commands)

    def _content(self, name: str, commit: str) -> bytes | None:
        try:
            return os.fsencode(git.show(self._work, name, commit))
        except git.GitError:
            return None

    def _baseline(self, test: str) -> str:
        """Return the commit that has the test as the user last wrote or accepted it."""
        return self._extended.get(test) or self._baselines.get(test, self._start)

    def _has_accepted_change(self, name: str, content: bytes | None) -> bool:
        if name not in self._accepted:
            return False
        accepted = self._content(name, self._accepted[name])
        if self._is_wholly_protected(name) or accepted is None or content is None:
            return content == accepted
        if name not in self.tests:
            parts, now = self._parts(name, accepted), self._parts(name, content)
            return all(now.get(part) == parts.get(part) for part in self._parts(name, self._users(name)))
        # A change that only took lines out has not been made while they are all there.
        users = self._users(name)
        is_undone = _keeps_lines(users, content) and not _keeps_lines(users, accepted)
        return _keeps_lines(accepted, content) and not is_undone

    def _users(self, name: str) -> bytes | None:
        return self._content(name, self._users_commit)

    def _with_accepted_change(self, tests: set[str]) -> list[str]:
        """Return the tests that have their accepted change in the checkout."""
        paths = {name: self._work / name for name in tests.intersection(self._accepted)}
        contents = {name: p.read_bytes() if _is_inside(p, self._work) else None for name, p in paths.items()}
        return [name for name in paths if self._has_accepted_change(name, contents[name])]

    def _note_accepted_change(self, test: str) -> None:
        """Record that the branch has a test exactly as the user accepted it, which may be deleted."""
        self._extended.pop(test, None)
        self._baselines[test] = self._accepted[test]
        if self._content(test, self._accepted[test]) is None:
            self.tests.discard(test)

    def _sort_accepted(self, accepted: Mapping[str, str]) -> tuple[dict[str, str], set[str]]:
        """Return the accepted changes that still stand, and the files that the user has changed since."""
        standing, overtaken = {}, set()
        for commit in set(accepted.values()):
            with contextlib.suppress(git.GitError):  # the commit may be gone
                if not contains(self._work, self._users_commit, commit):
                    since = ("diff", "--name-only", "--no-renames", "-z", f"{commit}...{self._users_commit}")
                    changed = set(git.command(self._work, *since, "--").split("\0"))
                    names = {name for name in accepted if accepted[name] == commit}
                    standing |= dict.fromkeys(names - changed, commit)
                    overtaken |= names & changed
        return standing, overtaken

    def _tests_extended_since(self, users_commit: str) -> set[str]:
        """Return the tests that earlier nights added to, and that no person has changed on the branch."""
        differing = git.command(self._work, "diff-tree", "-r", "-z", "--name-only", users_commit, self._start)
        changed = self.tests.intersection(differing.split("\0"))
        if changed:
            options = ("--format=%x01%an %s", "--name-only", "--no-renames", "-z")
            log = git.command(self._work, "log", *options, f"{users_commit}..HEAD", "--")
            for entry in log.split("\x01"):
                heading, *names = (part.lstrip("\n") for part in entry.split("\0"))
                if heading == f"nightrun {BY_HAND}" or not heading.startswith("nightrun "):
                    changed -= set(names)
        return changed


def _is_inside(path: Path, work: Path) -> bool:
    """Return whether the path leads to a plain file in the checkout."""
    return path.is_file() and path.resolve().is_relative_to(work.resolve())


def _scripts_of(commands: Sequence[str], names: Iterable[str]) -> set[str]:
    """Return the files with names such as `check.py` that a command runs.

    If none does, they are source code.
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


def _keeps_lines(before: bytes | None, after: bytes | None) -> bool:
    kept = iter(_lines(after or b""))
    return all(line in kept for line in _lines(before or b""))


def _lines(text: bytes) -> list[bytes]:
    """Return the lines that a test must keep. A new case may change an import, or add a comma to a line."""
    lines = (line.rstrip().removesuffix(b",") for line in text.splitlines())
    return [line for line in lines if line and not _AN_IMPORT.match(line)]


def _shortened(names: Sequence[str]) -> str:
    """Return names as one line. If they are many, those in one top folder are counted together."""
    if len(names) > MOST_NAMED:
        tops = [
            f"{name.partition('/')[0]}/" if "/" in name and " in " not in name else name for name in names
        ]
        counts = Counter(tops)
        grouped = (
            f"{counts[top]} files in {top}" if counts[top] > 1 else n
            for n, top in zip(names, tops, strict=True)
        )
        names = list(dict.fromkeys(grouped))
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
