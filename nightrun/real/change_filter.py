"""The inspect slot: restores the files that a step was not allowed to change.

It refuses secrets, very large files, links that point outside the checkout, changes to the checklist, and
anything that `Protection` objects to. It first stores an edit of a protected file in git, so that
`proposals.py` can offer the edit to the user.
"""

import os
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ..core import git
from ..core.types import HarnessError
from ..disk.checklist import require_same_requirements
from ..disk.events import RefusalEvent
from ..disk.notes import CHECKLIST_FILE
from ..loop.run import Run
from .agent_checkout import AgentCheckout
from .commits import Commit, ignored_among, read_commits
from .config import CONFIG_FILE
from .feature_list import FeatureList, parse_entries
from .paths import remove
from .protection import MOST_NAMED, Protection

_SCHEMA_OR_SPACE = re.compile(rb'"\$schema": *"[^"]*",?|\s')


class ChangeFilter:
    def __init__(self, checkout: AgentCheckout, protection: Protection, feature_list: FeatureList) -> None:
        self.objected = False  # whether the last inspection failed its step, so that no check was run
        self.proposed: set[tuple[str, str]] = set()  # features and files. Editing one again fails no step
        self._checkout = checkout
        self._protection = protection
        self._feature_list = feature_list
        self._refused_edits: list[Commit] = []
        self._allowed: dict[tuple[str, str, str], bytes] = {}  # by the last commit, the feature and the file
        self._ignored_at_start = {name: checkout.content(name) for name in self._ignored_files_of_agents()}

    def inspect(self, run: Run) -> str:
        """Undo each change that is not allowed. Return the objection to the step, or ""."""
        checkout, feature = self._checkout, run.assigned.id if run.assigned else ""
        checkout.scan_changes()
        self._restore_ignored_files_of_agents(run)
        forbidden = {name: why for name in checkout.changes.paths if (why := self._why_forbidden(name))}
        # Flags that the agent flipped are no fault, but they are put back too.
        checkout.restore(
            name
            for name in checkout.changes.paths
            if name in forbidden or name == CHECKLIST_FILE or self._was_written_by_the_program(name)
        )
        protected = self._protection.among(checkout.changes.paths)
        edited = {n: why for n in protected if (why := self._protection.objection(n, checkout.content(n)))}
        self._store_edit(edited.keys() - {CONFIG_FILE})
        self._put_back(edited, protected, feature)

        refused = [(checkout.keys.redact(name), why) for name, why in (forbidden | edited).items()]
        sentences = []
        for name, why in refused[:MOST_NAMED]:
            self._log_refusal(run, name, why)
            sentences.append(f"{name} was restored: {why}.")
        if len(refused) > MOST_NAMED:
            sentences.append(f"{len(refused) - MOST_NAMED} more files were also restored.")
        self.objected = bool(forbidden) or any((feature, name) not in self.proposed for name in edited)
        return " ".join(sentences) if self.objected else ""

    def take_refused_edits(self) -> list[Commit]:
        """Return the edits of protected files that were put back since the last call, oldest first."""
        edits, self._refused_edits = self._refused_edits, []
        return edits

    def _store_edit(self, names: Collection[str]) -> None:
        if names:
            with self._checkout.candidate_commit("A refused edit", {}) as commit:
                (whole,) = read_commits(self._checkout.work, "--max-count=1", commit)
            changes = {name: change for name, change in whole.changes.items() if name in names}
            self._refused_edits.append(replace(whole, changes=changes))

    def _put_back(self, refused: Collection[str], protected: Collection[str], feature: str) -> None:
        """Restore files to their state after the last step, so that earlier work in `src/lib.rs` is kept."""
        checkout = self._checkout
        keys = {name: (checkout.changes.head, feature, name) for name in protected}
        checkout.restore(refused)
        if earlier := [name for name in refused if keys[name] in self._allowed and checkout.is_file(name)]:
            for name in earlier:
                (checkout.work / name).write_bytes(self._allowed[keys[name]])
            checkout.read_changes()
        contents = {keys[name]: checkout.content(name) for name in checkout.changes.paths if name in keys}
        self._allowed = {key: content for key, content in contents.items() if content is not None}

    def _why_forbidden(self, name: str) -> str:
        """Return why a change may not stay and cannot be proposed either, or ""."""
        checkout = self._checkout
        if why := checkout.why_not_storable(name):
            return why
        if name == CHECKLIST_FILE:
            return self._objection_to_list()
        if other := self._protection.files.same_but_for_case(name):
            return f"on a Mac or on Windows it is the same file as {other}, which is protected"
        if checkout.is_link(name):
            path = checkout.work / name
            target = os.path.normpath(os.path.join(os.path.dirname(name), os.readlink(path)))
            inside = Path(os.path.realpath(path)).is_relative_to(checkout.work)
            if not inside or target.split("/")[0] in ("", "..", ".git"):
                return (
                    "it is a link to a location that will not exist in a clone. Use a relative link to a "
                    "file inside the repository"
                )
        return ""

    def _objection_to_list(self) -> str:
        text = (self._checkout.content(CHECKLIST_FILE) or b"").decode(errors="replace")
        try:
            require_same_requirements(self._feature_list.entries, parse_entries(text, "It"))
        except HarnessError as error:
            return f"the checklist may not change. {str(error).removesuffix('.')}"
        return ""

    def _was_written_by_the_program(self, name: str) -> bool:
        """Return whether a change to an agent's settings has no effect: an empty file, or a `$schema` key.

        Some agents' programs make such a change whenever they start, which should not fail every step.
        """
        checkout = self._checkout
        if not self._protection.files.steers_agents(name) or (content := checkout.content(name)) is None:
            return False
        if name in checkout.changes.new:
            return not content
        before = os.fsencode(git.show(checkout.work, name))
        return _SCHEMA_OR_SPACE.sub(b"", content) == _SCHEMA_OR_SPACE.sub(b"", before)

    def _restore_ignored_files_of_agents(self, run: Run) -> None:
        """Restore ignored files such as `CLAUDE.local.md`, which the agent's next call would read."""
        checkout = self._checkout
        for name in self._ignored_files_of_agents():
            before = self._ignored_at_start.get(name)
            if name not in self._ignored_at_start or checkout.content(name) != before:
                remove(checkout.work / name)
                if before is not None:
                    (checkout.work / name).write_bytes(before)
                self._log_refusal(run, checkout.keys.redact(name), "it is protected")

    def _ignored_files_of_agents(self) -> list[str]:
        """Return the ignored files that an agent loads when it starts. Git runs only if there may be any."""
        work, files = self._checkout.work, self._protection.files
        places = {*os.listdir(work), *filter(None, files.links.targets.values())} - files.names
        found = sorted(filter(files.steers_agents, places))
        return list(filter(files.steers_agents, ignored_among(work, found))) if found else []

    def _log_refusal(self, run: Run, name: str, why: str) -> None:
        reason, step = f"The file was restored: {why}.", run.state.steps + 1
        run.log.add(RefusalEvent(kind="refusal", step=step, action=f"edit {name}", reason=reason))
