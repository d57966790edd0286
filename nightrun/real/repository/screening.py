"""What no commit may hold, whether or not its checks would pass. Each such change is put back."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ...core import git
from ...core.types import HarnessError
from ...disk.checklist import Entries, require_same_requirements
from ...disk.events import RefusalEvent
from ...disk.notes import CHECKLIST_FILE
from ...loop.run import Run
from ...tools.keys import WITHHELD, Keys
from .feature_list import parse_entries
from .protection import Protection
from .tree import Tree

NAMED = 10  # files, in one message


def keys_for(repo: Path) -> Keys:
    """The secrets, less any such as `placeholder`: a plain word that the user's files hold is none."""
    keys = Keys()
    for value in [value for value in keys.values if re.fullmatch("[A-Za-z_ -]+", value)]:
        try:
            git.command(repo, "grep", "--quiet", "--fixed-strings", "-e", value, "HEAD", "--")
        except git.GitError:
            continue
        keys.values.remove(value)
    return keys


@dataclass(frozen=True)
class Screening:
    protection: Protection
    keys: Keys
    entries: Entries
    max_file_mb: float

    def put_back(self, run: Run, tree: Tree) -> str:
        """Settle the folder, and undo what may not stay. Returns the objection to the step, or ""."""
        tree.settle()
        protected = set(self.protection.among(tree.changes.paths))
        found = {name: self._fault(tree, name, name in protected) for name in tree.changes.paths}
        refused = {self.keys.redact(name): why for name, why in found.items() if why}
        # Flags that the agent flipped are no fault, and are dropped all the same.
        if names := [name for name, why in found.items() if why or name == CHECKLIST_FILE]:
            tree.restore(names)
        shown = list(refused.items())[:NAMED]
        for name, why in shown:
            reason, step = f"It was put back: {why}.", run.state.steps + 1
            run.log.add(RefusalEvent(kind="refusal", step=step, action=f"edit {name}", reason=reason))
        more = [f"So were {len(refused) - NAMED} more."] * (len(refused) > NAMED)
        return " ".join([*(f"{name} was put back as it was: {why}." for name, why in shown), *more])

    def may_not_be_stored(self, tree: Tree, name: str) -> bool:
        """Not even among discarded work."""
        return bool(self._size_fault(tree, name) or self._key_fault(tree, name))

    def _size_fault(self, tree: Tree, name: str) -> str:
        if tree.is_file(name) and (size := (tree.work / name).stat().st_size) > self.max_file_mb * 1e6:
            return (
                f"it has {size / 1e6:,.0f} MB, and a commit may hold no file over {self.max_file_mb:g} MB "
                "(`max_file_mb`). Have git ignore it, or delete it"
            )
        return ""

    def _fault(self, tree: Tree, name: str, protected: bool) -> str:
        path = tree.work / name
        if fault := self._size_fault(tree, name):
            return fault
        if name == CHECKLIST_FILE:
            return self._changed_requirements(tree)
        if protected and (harm := self.protection.harm(tree.work, name, tree.content(name))):
            return harm
        if tree.is_link(name):
            target = os.path.normpath(os.path.join(os.path.dirname(name), os.readlink(path)))
            inside = Path(os.path.realpath(path)).is_relative_to(tree.work)
            if not inside or target.split("/")[0] in ("", "..", ".git"):
                return "it is a link to a place that no clone will have. Use a relative link to a file here"
        return self._key_fault(tree, name)

    def _changed_requirements(self, tree: Tree) -> str:
        text = (tree.content(CHECKLIST_FILE) or b"").decode(errors="replace")
        try:
            require_same_requirements(self.entries, parse_entries(text, "It"))
        except HarnessError as error:
            return f"the checklist may not change. {str(error).removesuffix('.')}"
        return ""

    def _key_fault(self, tree: Tree, name: str) -> str:
        if not self.keys.values:
            return ""
        values, blank = [os.fsencode(value) for value in self.keys.values], WITHHELD.encode()
        after = (
            os.fsencode(os.readlink(tree.work / name)) if tree.is_link(name) else tree.content(name) or b""
        )
        if not any(each in after or each in os.fsencode(name) for each in (*values, blank)):
            return ""
        if name in tree.changes.new:
            before, after = b"", after + os.fsencode(name)
        else:
            before = os.fsencode(git.show(tree.work, name))
        if any(after.count(value) > before.count(value) for value in values):
            return "it gained the value of a secret variable, which may not be committed"
        if after.count(blank) > before.count(blank) and any(after.count(v) < before.count(v) for v in values):
            return f"{WITHHELD} only hides a secret from you, and may not replace it. Edit around it"
        return ""
