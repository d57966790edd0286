"""Judging a change to a protected file, by comparing it with what the user last wrote or accepted.

`protected_files.py` says which files those are, and `change_filter.py` puts back what is refused here.
"""

import contextlib
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from ..core import git
from ..core.types import Feature
from ..disk.notes import AGENTS_FILE
from ..loop.transcript import name_some
from .accepted_changes import AcceptedChanges, content_at
from .commits import BY_HAND
from .config import CONFIG_FILE, Config
from .new_expectations import NewExpectations
from .protected_files import ProtectedFiles, is_inside
from .protected_parts import SETTINGS_FILES, keeps_lines

# Tests that have gained lines, each with a commit that has it without them. A new file has NO_ORIGINAL.
Originals = Mapping[str, str]
NO_ORIGINAL = ""

MOST_NAMED = 10  # files in one message

_HOW_TO_PROPOSE = (
    "New test files are welcome. Any other change to the files above, or a new settings file for a test "
    "runner or an agent, is undone before the checks run. The checks must also pass without any file that "
    "you add to checks/, and without any snapshot that you add for an existing test. If your feature really "
    "needs such a change, make it anyway, and give the reason in the text of your reply, in a line that "
    "starts with `PROPOSAL:`. A person then decides."
)


class Protection:
    def __init__(
        self,
        work: Path,
        users_commit: str,
        config: Config,
        features: Sequence[Feature],
        accepted: Mapping[str, str] | None = None,
    ) -> None:
        """Prepare to judge changes in `work`, a checkout whose history includes `users_commit`.

        `accepted` maps each file whose proposed change the user accepted to a commit that has the change.
        """
        commands = list(dict.fromkeys([*(feature.check for feature in features), config.suite]))
        self.files = ProtectedFiles(work, users_commit, config.protected, commands)
        self._work = work
        self._users_commit = users_commit
        self._start = git.head(work)
        self._accepted = AcceptedChanges(work, users_commit, self.files, accepted or {})
        self._extended = self._extended_by_earlier_nights()

    # Judging a change.

    def among(self, names: Iterable[str]) -> list[str]:
        """Return those of the files that are protected, wholly or in part."""
        return sorted({name for name in names if name in self.files})

    def objection(self, name: str, content: bytes | None) -> str:
        """Return why a protected file may not have this content, or "".

        `content` is None if the path is not a regular file.
        """
        if self._accepted.is_made_in(name, content):
            return ""
        if self.files.is_wholly_protected(name):
            return "it is protected"
        if name in self.files.tests:
            if keeps_lines(content_at(self._work, self._original_of(name), name), content):
                return ""
            return "it is a protected test, to which lines may only be added"
        if not (changed := self._changed_parts(name, content)):
            return ""
        if os.path.basename(self.files.kind_of_parts(name)) in SETTINGS_FILES:
            return f"its `{changed[0]}` decides how the tests run, and is protected"
        return f"its `{changed[0]}` belongs to a protected test. You may only add new tests beside it"

    def find_tampering(self, changed: Mapping[str, Path]) -> str:
        """Return an objection if a protected file is among those that a round of checks changed, or ""."""
        for name in self.among(changed):
            content = changed[name].read_bytes() if changed[name].is_file() else None
            if name in self.files.tests or self.objection(name, content):
                return f"Running the checks changed {name}, which is protected."
        return ""

    def _changed_parts(self, name: str, content: bytes | None) -> list[str]:
        """Return the parts that differ from the branch. Those that the agent itself added do not count."""
        if not (users := self.files.parts(name, content_at(self._work, self._users_commit, name))):
            return []
        commits = {"HEAD", self._accepted.commits.get(name, "HEAD")}
        allowed = [self.files.parts(name, content_at(self._work, commit, name)) for commit in commits]
        now = self.files.parts(name, content)
        return [part for part in users if all(now.get(part) != each.get(part) for each in allowed)]

    # Tests that have gained lines.

    def originals(self, changed: Iterable[str] = ()) -> Originals:
        """Return the tests that have gained lines, on the branch or in the `changed` files.

        A new line can switch a test off. So the checks must also pass with these files as the user last
        wrote or accepted them. The same goes for the new files that `new_expectations.py` finds.
        """
        changed = set(changed)
        tests = self.files.tests & changed
        originals = {name: self._original_of(name) for name in tests} | self._extended
        for name in changed - tests:
            originals.pop(name, None)
        originals |= self._originals_of_new_files(changed)
        for name in filter(self._accepted.is_made_in_checkout, tests):
            originals[name] = self._accepted.commits[name]
            if self._accepted.content(name) is None:  # the user agreed to delete it
                del originals[name]
        return originals

    def additions_among(self, changed: Collection[str]) -> set[str]:
        """Return the changed files whose additions count only once the user has accepted them."""
        return self.files.tests.intersection(changed).union(self._originals_of_new_files(changed))

    def note_accepted(self, changed: Iterable[str]) -> None:
        """Record that changes to these files are now on the branch."""
        self._extended = dict(self.originals(changed))

    @contextlib.contextmanager
    def trusting(self, names: Iterable[str]) -> Iterator[None]:
        """Inside this block, do not run the checks a second time with the originals of these tests."""
        extended, trusted = self._extended, set(names)
        self._extended = {name: commit for name, commit in extended.items() if name not in trusted}
        try:
            yield
        finally:
            self._extended = extended

    def _original_of(self, test: str) -> str:
        return self._extended.get(test, self._start)

    def _originals_of_new_files(self, changed: Collection[str]) -> dict[str, str]:
        """Return the originals of the agent's new files that the user's tests may load."""
        files, accepted = self.files, self._accepted
        new = [name for name in changed if files.is_new_check(name) or files.is_new_snapshot(name)]
        if not new:
            return {}
        agents = {*changed, *self._changed_on_branch()}
        expectations = NewExpectations(self._work, self._users_commit, files, agents)
        originals = {}
        for name in new:
            path = self._work / name
            if name in accepted.commits and (content := accepted.content(name)) is not None:
                if not is_inside(path, self._work) or path.read_bytes() != content:
                    originals[name] = accepted.commits[name]
            elif os.path.lexists(path) and name in expectations:
                originals[name] = NO_ORIGINAL
        return originals

    def _changed_on_branch(self) -> list[str]:
        names = git.command(self._work, "diff-tree", "-r", "-z", "--name-only", self._users_commit, "HEAD")
        return names.split("\0")[:-1]

    def _extended_by_earlier_nights(self) -> dict[str, str]:
        """Return the originals of the tests that earlier nights added to, and no person has changed since."""
        users, accepted = self._users_commit, self._accepted
        differing = self._changed_on_branch()
        new_files = self._originals_of_new_files(differing)
        changed = self.files.tests.intersection(differing).union(new_files) - accepted.overtaken
        if changed:
            options = ("--format=%x01%an %s", "--name-only", "--no-renames", "-z")
            for entry in git.command(self._work, "log", *options, f"{users}..HEAD", "--").split("\x01"):
                heading, *names = (part.lstrip("\n") for part in entry.split("\0"))
                if heading == f"nightrun {BY_HAND}" or not heading.startswith("nightrun "):
                    changed -= set(names)
        originals = {name: new_files.get(name, users) for name in changed}
        for name in filter(accepted.is_made_in_checkout, changed - new_files.keys()):
            originals[name] = accepted.commits[name]
            if accepted.content(name) in (None, content_at(self._work, self._start, name)):
                del originals[name]  # it has no line that the user has not accepted
        return originals

    # Saying what is protected.

    def summary(self, subject: str = "The agent") -> list[str]:
        """Return a few sentences that list what is protected in this project."""
        files, names = self.files, sorted(self.files.names)
        if files.chosen is None:
            whole = list(filter(files.is_wholly_protected, names))
        else:
            whole = [*files.chosen, *filter(files.steers_agents, names)]
        fixed = [_shortened(list(dict.fromkeys([CONFIG_FILE, AGENTS_FILE, *whole])))]
        for name in names:
            if os.path.basename(files.kind_of_parts(name)) in SETTINGS_FILES:
                parts = files.parts(name, content_at(self._work, "HEAD", name))
                if shown := [key for key in parts if parts[key] and not key.startswith("workspace member")]:
                    fixed.append(f"{name_some(shown, 2 * MOST_NAMED)} in {name}")
        endings = [ending for ending in files.hold_tests if any(name.endswith(ending) for name in names)]
        inline = f"; the tests inside {' and '.join(endings)} files" if endings else ""
        lines = [f"{subject} may not change: {name_some(fixed, MOST_NAMED, '; ')}{inline}."]
        if files.tests:
            lines.append(
                f"{subject} may only add lines to these existing tests: {_shortened(sorted(files.tests))}."
            )
        return lines

    def describe(self) -> str:
        """Return what the agent is told: what is protected, and how to propose a change to it."""
        awaited = [
            f"A person accepted a change to {_shortened(names)}, so you may make it. "
            f"`git show {commit[:12]}` has it, with the earlier work on its feature."
            for commit, names in self._accepted.not_yet_made().items()
        ]
        return "\n".join([*self._told, *awaited])

    @cached_property
    def _told(self) -> list[str]:
        return [*self.summary("You"), _HOW_TO_PROPOSE]


def _shortened(names: Sequence[str]) -> str:
    """Return names as one line. If they are many, those in one top folder are counted together."""
    if len(names) > MOST_NAMED:
        tops = [f"{name.partition('/')[0]}/" if "/" in name else name for name in names]
        counts = Counter(tops)
        grouped = (
            f"{counts[top]} files in {top}" if counts[top] > 1 else n
            for n, top in zip(names, tops, strict=True)
        )
        names = list(dict.fromkeys(grouped))
    return name_some(names, MOST_NAMED)
