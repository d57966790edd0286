"""What a step may not change, even if its checks would pass. `ChangeFilter` puts each such change back."""

import fnmatch
import json
import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import git
from ..core.types import Feature, HarnessError
from ..disk.checklist import require_same_requirements
from ..disk.events import RefusalEvent
from ..disk.notes import AGENTS_FILE, CHECKLIST_FILE, INIT_FILE
from ..loop.run import Run
from .agent_checkout import AgentCheckout
from .commits import BY_HAND
from .config import CONFIG_FILE, Config
from .feature_list import FeatureList, parse_entries

Originals = Mapping[str, str]  # tests that have gained lines, each with a commit that has it without them

MOST_NAMED = 10  # files in one message

_A_TEST = re.compile(
    r"(^|/)(tests?|__tests__|specs?|e2e|testdata)/|^checks?/"
    r"|(^|/)(test[_-][^/]*|tests?\.\w+|[^/]*[._-](tests?|spec|e2e)\.\w+)$"
)
_MAY_BE_ONE = re.compile(r"(^|[/_.-])(tests?|checks?|specs?|e2e|verify|lint)([/_.-]|\d|$)", re.IGNORECASE)
# The program at the start of a command, or the script that an interpreter is given.
_RUN = re.compile(
    r"""(?:^|[;&|(\n]|\b(?:(?:ba|z|da)?sh|python[\d.]*|PYTHON|node|tsx|ruby|perl|php|bats|run)\}?"?\s)"""
    r"""\s*(?:-\S+\s+)*["']?(?=(?:\./)?([\w./-]+))"""
)
_STEERS_PYTEST = ("conftest.py", "*/conftest.py", "pytest.ini")
_STEERS_TESTS = (".pytest.ini", "pytest.toml", ".npmrc", ".mocharc.*", "jest.config.*", "vitest.config.*")
_AN_IMPORT = re.compile(rb"\s*(import|use|from \S+ import)\s|\s*(const|let|var)\s.*\brequire\([^()]*\);?$")
_HOLDS_TEST_SETTINGS = ("package.json", "pyproject.toml", "setup.cfg", "tox.ini", "Makefile")
_RUNS_TESTS = re.compile(r"(test|check|lint|verify|e2e)s?([:_-].*)?")


class Protection:
    """The protected files.

    They are those that `protected` names or, by default, the tests and what runs them.
    """

    def __init__(self, work: Path, users_commit: str, config: Config, features: Sequence[Feature]) -> None:
        """`work` is a checkout whose last commit is `users_commit`, or has it merged in."""
        self.tests: set[str] = set()  # they may gain lines, and may not lose any
        self.partly_protected: set[str] = set()  # only their settings about tests are fixed
        self.commands = list(dict.fromkeys([*(feature.check for feature in features), config.suite]))
        patterns = [CONFIG_FILE, AGENTS_FILE]
        if config.protected is not None:
            patterns += config.protected
        else:
            patterns += _STEERS_PYTEST
            names = git.command(work, "ls-tree", "-r", "--name-only", "-z", users_commit).split("\0")
            self.tests = {name for name in names if _A_TEST.search(name) and not name.endswith(".md")}
            self.tests |= _scripts_of(self.commands, names)
            self.partly_protected = {n for n in names if os.path.basename(n) in _HOLDS_TEST_SETTINGS}
            if self.tests:
                patterns += _STEERS_TESTS
                self.partly_protected |= {"pyproject.toml", "setup.cfg", "tox.ini"}  # even if they are new
        self.patterns = [pattern.removeprefix("./").strip("/") for pattern in patterns]  # wholly protected
        self._work = work
        self._start = git.head(work)
        self._extended = dict.fromkeys(self._tests_extended_since(users_commit), users_commit)

    def describe(self) -> str:
        """Return a few sentences that tell the agent what is protected, and how to propose a change."""
        return "Existing tests may only gain lines. Their settings and your instructions are protected."

    def among(self, names: Iterable[str]) -> list[str]:
        """Return those of the files that are protected, wholly or in part."""
        return sorted({n for n in names if n in self.tests or n in self.partly_protected or self._matches(n)})

    def objection(self, name: str, content: bytes | None) -> str:
        """Return why a protected file may not have this content, or "". None stands for no plain file."""
        if self._matches(name):
            return "it is protected"
        try:
            before = os.fsencode(git.show(self._work, name, self._extended.get(name, self._start)))
        except git.GitError:
            before = b""
        if name in self.partly_protected and name not in self.tests:
            was, now = (settings_in(name, text or b"", self.commands) for text in (before, content))
            changed = [key for key in was if was[key] != now.get(key)]
            return f"its `{changed[0]}` decides how the tests run, and is protected" if changed else ""
        kept = iter(_lines(content or b""))
        if all(line in kept for line in _lines(before)):
            return ""
        return "it is a protected test, to which lines may only be added"

    def originals(self, changed: Iterable[str] = ()) -> Originals:
        """Return the tests that have gained lines, on the branch or in the `changed` files.

        A new line can switch a test off. So the checks must also pass with these files as they were.
        """
        return dict.fromkeys(self.tests.intersection(changed), self._start) | self._extended

    def note_accepted(self, changed: Iterable[str]) -> None:
        """Record that changes to these files are now on the branch."""
        self._extended = dict(self.originals(changed))

    def _tests_extended_since(self, users_commit: str) -> set[str]:
        """Return the tests that earlier nights added to, and that no person has changed on the branch."""
        differing = git.command(self._work, "diff-tree", "-r", "-z", "--name-only", users_commit, self._start)
        changed = self.tests.intersection(differing.split("\0"))
        if changed:
            options = ("--format=%x01%an %s", "--name-only", "--no-renames", "-z")
            for entry in git.command(self._work, "log", *options, f"{users_commit}..HEAD", "--").split(
                "\x01"
            ):
                heading, *names = (part.lstrip("\n") for part in entry.split("\0"))
                if heading == f"nightrun {BY_HAND}" or not heading.startswith("nightrun "):
                    changed -= set(names)
        return changed

    def _matches(self, name: str) -> bool:
        """Return whether a pattern names the file or a folder above it. `*` crosses folders."""
        forms = (form for pattern in self.patterns for form in (pattern, pattern.replace("**/", "")))
        return any(
            fnmatch.fnmatchcase(name, form) or fnmatch.fnmatchcase(name, f"{form}/*") for form in forms
        )


@dataclass(frozen=True)
class ChangeFilter:
    checkout: AgentCheckout
    protection: Protection
    feature_list: FeatureList

    def inspect(self, run: Run) -> str:
        """The inspect slot: put back each change that may not stay.

        Returns the objection to the step, or "".
        """
        checkout = self.checkout
        checkout.scan_changes()
        protected = set(self.protection.among(checkout.changes.paths))
        objections = {name: self._objection(name, name in protected) for name in checkout.changes.paths}
        # Flags that the agent flipped are no fault, but they are put back too.
        checkout.restore(name for name, why in objections.items() if why or name == CHECKLIST_FILE)

        refused = [(checkout.keys.redact(name), why) for name, why in objections.items() if why]
        sentences = []
        for name, why in refused[:MOST_NAMED]:
            reason, step = f"It was put back: {why}.", run.state.steps + 1
            run.log.add(RefusalEvent(kind="refusal", step=step, action=f"edit {name}", reason=reason))
            sentences.append(f"{name} was put back as it was: {why}.")
        if len(refused) > MOST_NAMED:
            sentences.append(f"So were {len(refused) - MOST_NAMED} more.")
        return " ".join(sentences)

    def _objection(self, name: str, protected: bool) -> str:
        checkout = self.checkout
        if why := checkout.why_not_storable(name):
            return why
        if name == CHECKLIST_FILE:
            return self._objection_to_list()
        if protected and (why := self.protection.objection(name, checkout.content(name))):
            return why
        if checkout.is_link(name):
            path = checkout.work / name
            target = os.path.normpath(os.path.join(os.path.dirname(name), os.readlink(path)))
            inside = Path(os.path.realpath(path)).is_relative_to(checkout.work)
            if not inside or target.split("/")[0] in ("", "..", ".git"):
                return "it is a link to a place that no clone will have. Use a relative link to a file here"
        return ""

    def _objection_to_list(self) -> str:
        text = (self.checkout.content(CHECKLIST_FILE) or b"").decode(errors="replace")
        try:
            require_same_requirements(self.feature_list.entries, parse_entries(text, "It"))
        except HarnessError as error:
            return f"the checklist may not change. {str(error).removesuffix('.')}"
        return ""


def settings_in(name: str, content: bytes, commands: Sequence[str]) -> dict[str, object]:
    """Return the settings in a file that decide how tests run.

    One that is absent and must stay so is None.
    """
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    try:
        match os.path.basename(name):
            case "package.json":
                return _of_package(json.loads(text), commands)
            case "pyproject.toml":
                return {"tool.pytest": tomllib.loads(text).get("tool", {}).get("pytest")}
            case "Makefile":
                rules: dict[str, str] = {}
                for target, rule in re.findall(r"^([\w.-]+) *:(.*\n?(?:\t.*\n?)*)", text, re.MULTILINE):
                    rules[target] = rules.get(target, "") + rule.strip()
                # A target that only builds has to change as the sources do.
                return {target: rule for target, rule in rules.items() if _RUNS_TESTS.fullmatch(target)}
            case _:
                sections = re.findall(r"^\[(?:tool:)?(?:pytest|testenv)\].*?(?=^\[|\Z)", text, re.M | re.S)
                return {"test section": "".join(sections).strip()}
    except (ValueError, AttributeError, TypeError):
        return {}  # no tool can read it either


def _of_package(package: Mapping[str, object], commands: Sequence[str]) -> dict[str, object]:
    scripts = package.get("scripts")
    scripts = scripts if isinstance(scripts, dict) else {}
    reached = [name for name in scripts if _RUNS_TESTS.fullmatch(name)]
    texts = [*commands, *(str(scripts[name]) for name in reached)]
    for text in texts:  # one script may run another
        for name in re.findall(r"\b(?:run|run-script|yarn|pnpm)\s+(?:-\S+\s+)*(?=([\w:.-]+))", text):
            if name in scripts and name not in reached:
                reached.append(name)
                texts.append(str(scripts[name]))
    names = [f"{when}{name}" for name in reached for when in ("", "pre", "post")]
    runners = {name: package.get(name) for name in ("jest", "mocha", "ava", "tap") if reached}
    return {f"scripts.{name}": scripts.get(name) for name in names} | runners


def _scripts_of(commands: Sequence[str], names: list[str]) -> set[str]:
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


def _lines(text: bytes) -> list[bytes]:
    """Return the lines that a test must keep. A new case may change an import, or add a comma to a line."""
    lines = (line.rstrip().removesuffix(b",") for line in text.splitlines())
    return [line for line in lines if line and not _AN_IMPORT.match(line)]
