"""The feature list that a merge leaves on the user's branch.

Git merges lines. It would put the night's `passes: true` beside a check that the user has changed since, or
find a conflict where the user added a feature. So the list is merged feature by feature instead.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...core import git
from ...core.types import Feature, HarnessError
from ...disk.notes import CHECKLIST_FILE
from ..accepted_changes import content_at
from ..config import CONFIG_FILE, read_config
from ..feature_list import FeatureList, committed_entries
from ..protected_files import ProtectedFiles

_FOUND_BY_RUNNERS = re.compile(r"(^|/)(test[_-][^/]*|[^/]*[._-](tests?|spec)\.\w+)$", re.IGNORECASE)


@dataclass(frozen=True)
class MergedList:
    text: bytes
    unchecked: list[str]  # features that pass on the night's branch, by a check that has changed since


def merge_list(repo: Path, base: str, tip: str, changed: Collection[str]) -> MergedList | None:
    """Return the list for a merge of `tip`, or None if git's own result is right.

    `changed` are the files that the user has changed since the common commit `base`, and that differ from
    those of `tip`.
    """
    nights = committed_entries(repo, tip) if changed else []
    if not nights or content_at(repo, "HEAD", CHECKLIST_FILE) is None:
        return None
    is_edited = CHECKLIST_FILE in changed
    if is_edited:
        _require_no_edits(repo)
    listed = FeatureList(repo, nights, None if is_edited else git.show(repo, CHECKLIST_FILE, tip))
    passed_before = {entry["id"] for entry in committed_entries(repo, base, nights) if entry["passes"]}
    on_branch = {entry["id"]: entry for entry in nights}
    tests = _changed_tests(repo, base, listed.features, changed)
    affected = checks_that_may_run(tests, [feature.check for feature in listed.features])

    passing, unchecked = set(), []
    for feature in listed.features:
        entry, was_passing = on_branch.get(feature.id), feature.id in passed_before
        if not entry or (is_edited and feature.passes != was_passing):  # the user set this flag
            passes = feature.passes
        else:
            passes = entry["passes"]
            has_changed = feature.check in affected or feature.check != (entry.get("check") or "").strip()
            if passes and has_changed and not was_passing:
                passes = False
                unchecked.append(feature.id)
        if passes:
            passing.add(feature.id)
    if not is_edited and not unchecked:
        return None
    _require_no_edits(repo)
    return MergedList(listed.with_flags(passing), unchecked)


def checks_that_may_run(tests: Iterable[str], checks: Iterable[str]) -> set[str]:
    """Return the checks that may run one of these files.

    Only names are compared. So the result may include an unaffected check, and may miss a check that starts
    a script indirectly. A check that names no test file, such as `npm test`, may run any file that has a
    standard test name.
    """
    named = {check: _files_named_in(check) for check in checks}
    named_by_any = {stem for stems in named.values() for stem in stems}
    found = set()
    for test in tests:
        stem = _stem(test)
        found |= {check for check, stems in named.items() if stem in stems}
        if _FOUND_BY_RUNNERS.search(test):  # a check that names its own test files runs no others
            found |= {check for check, stems in named.items() if not any(stems.values())}
        elif stem not in named_by_any:  # any test may use a fixture, a snapshot or a runner's settings
            found |= named.keys()
    return found


def _files_named_in(check: str) -> Mapping[str, bool]:
    """Return the stem of each file that a command may name, and whether that file is named like a test."""
    words = [word for word in re.findall(r"[\w./-]+", check) if "." in word or "/" in word]
    return {_stem(word): bool(_FOUND_BY_RUNNERS.search(word)) for word in words}


def _stem(name: str) -> str:
    return os.path.splitext(os.path.basename(name))[0]


def _changed_tests(repo: Path, base: str, features: Iterable[Feature], changed: Collection[str]) -> set[str]:
    """Return the changed files that decide what a check expects: tests, and the settings of test runners."""
    config = read_config(repo)
    commands = [*(feature.check for feature in features), config.suite]
    found = set()
    for commit in (base, "HEAD"):  # a test may have been added, or deleted
        for chosen in [None, config.protected] if config.protected else [None]:
            files = ProtectedFiles(repo, commit, chosen, commands)
            for name in set(changed) - {CHECKLIST_FILE, CONFIG_FILE}:
                if name not in files or files.steers_agents(name):
                    continue
                if name in files.tests or files.is_wholly_protected(name):
                    found.add(name)
                else:
                    before, after = (files.parts(name, content_at(repo, c, name)) for c in (base, "HEAD"))
                    if before != after:
                        found.add(name)
    return found


def _require_no_edits(repo: Path) -> None:
    """Raise HarnessError unless the user's list is as they committed it, since it is about to be replaced."""
    committed = git.command(repo, "rev-parse", f"HEAD:{CHECKLIST_FILE}")
    if not (repo / CHECKLIST_FILE).is_file() or all(
        git.command(repo, "hash-object", *how, "--", CHECKLIST_FILE) != committed
        for how in ((), ("--no-filters",))
    ):
        raise HarnessError(
            f"{CHECKLIST_FILE} has uncommitted changes, so nothing was merged. Commit them, and merge again."
        )
