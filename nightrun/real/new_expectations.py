"""Finds the agent's new files that could change what the user's own tests expect.

These are the new files in `checks/`, and the new snapshots that do not belong to a test that the agent wrote.
They are treated like lines added to a test: the checks must also pass without them.
"""

import os
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from .accepted_changes import content_at
from .file_names import fold
from .protected_files import NAMED_AFTER_TEST, ProtectedFiles, is_inside


class NewExpectations:
    def __init__(self, work: Path, users_commit: str, files: ProtectedFiles, agents: Collection[str]) -> None:
        """Prepare the search. `agents` names every file that differs from the user's commit."""
        self._work = work
        self._users_commit = users_commit
        self._files = files
        self._agents = agents

    def __contains__(self, name: str) -> bool:
        if self._files.is_new_check(name):
            return True
        return self._files.is_new_snapshot(name) and not self._is_for_agents_test(name)

    def _is_for_agents_test(self, snapshot: str) -> bool:
        """Return whether this snapshot belongs to one of the agent's tests, and to none of the user's."""
        users, agents = _nearness(snapshot, self._users_tests), _nearness(snapshot, self._agents_tests)
        if users or (agents and NAMED_AFTER_TEST.search(snapshot)):
            return agents > users
        # Such as `total` in golden/total.txt, Sums.total.approved.txt and crate__tests__total.snap.
        stem = re.sub(r"(\.(approved|verified))?\.\w+$", "", os.path.basename(snapshot))
        label = re.split(r"__|\.", stem)[-1]
        mention = re.compile(rf"(?<!\w)(test_)?{re.escape(label)}(?!\w)", re.IGNORECASE)
        return not mention.search(self._users_text) and bool(agents or mention.search(self._agents_text))

    @cached_property
    def _users_tests(self) -> list[str]:
        return [name for name in self._files.tests if not self._files.is_snapshot(name)]

    @cached_property
    def _agents_tests(self) -> list[str]:
        files = self._files
        new = (name for name in self._agents if name not in files.names and not files.is_snapshot(name))
        return [name for name in new if files.looks_like_a_test(name) and (self._work / name).exists()]

    @cached_property
    def _users_text(self) -> str:
        """The user's checks and tests, without the places where they name a test for the agent to write."""
        files = self._files
        texts = [*files.commands, *map(self._read, self._users_tests)]
        for name in files.names:
            if name.endswith(files.hold_tests):
                is_changed = name in self._agents
                source = content_at(self._work, self._users_commit, name) if is_changed else None
                texts.append(str(files.parts(name, source or self._read(name).encode())))
        text = "\n".join(texts)
        for name in self._agents_tests:
            text = text.replace(name, "")
        return text

    @cached_property
    def _agents_text(self) -> str:
        sources = [name for name in self._agents if name.endswith(self._files.hold_tests)]
        return "\n".join(map(self._read, [*self._agents_tests, *sources]))

    def _read(self, name: str) -> str:
        path = self._work / name
        return path.read_text(errors="replace") if is_inside(path, self._work) else ""


def _nearness(snapshot: str, tests: Iterable[str]) -> int:
    """Return how close the snapshot is to a test that it is named after, or 0 if there is no such test."""
    nearest, parts = 0, fold(snapshot).split("/")
    for test in tests:
        folder, base = os.path.split(fold(test))
        shared = len(Path(os.path.commonpath([folder, os.path.dirname(fold(snapshot))])).parts)
        if any(f"{part}.".startswith(f"{os.path.splitext(base)[0]}.") for part in parts[shared:]):
            nearest = max(nearest, shared + 1)
    return nearest
