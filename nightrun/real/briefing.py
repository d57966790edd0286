"""What the agent is told: the opening, the assignment and its own earlier words, each within its share."""

import json
from dataclasses import dataclass, replace

from .. import checklist, fitting
from ..checklist import Entries
from ..core.types import SERVICE_UP, WORK_ON, Feature
from ..initializer import CHECKLIST_FILE, INIT_FILE
from ..run import Run
from ..shell import CommandResult
from ..shift import start_shift
from ..slots import room
from ..workplace import Workplace
from .product import Repository

QUOTE = "> "  # starts each line of the agent's own last reply, where an observation repeats it


def clip(text: str, limit: int, notice: str = " [cut]") -> str:
    return text if len(text) <= limit else (text[: max(limit - len(notice), 0)] + notice)[:limit]


class _Workplace(Workplace):
    def __init__(self, run: Run, product: Repository) -> None:
        super().__init__(run)
        self._product = product

    def run_init(self) -> CommandResult:
        return self._product.run_init()


@dataclass(frozen=True)
class Briefing:
    product: Repository
    entries: Entries

    def start_up(self, run: Run) -> str:
        """The init slot. The service is stopped again, so that its files cannot be taken for work."""
        self.product.tree.changes = self.product.tree.look()
        try:
            report = start_shift(_Workplace(run, self.product))
        finally:
            self.product.stop()
        has_script = (run.work / INIT_FILE).exists()
        works = f"{INIT_FILE} works. Nothing is running now; run it when you need to." if has_script else ""
        lines = report.replace(f"Smoke test: {SERVICE_UP}.", works).strip().split("\n")
        return "\n".join(clip(line, min(300, run.settings.context_limit // 40)) for line in lines)

    def assign(self, run: Run) -> Feature:
        """The checklist slot. The assignment carries the whole entry, in the tenth that is kept for it."""
        feature = checklist.assign(run)
        entry = next(entry for entry in self.entries if entry["id"] == feature.id)
        lines = [entry["description"].strip(), f"Its check: {feature.check or 'none; take extra care.'}"]
        for key in [key for key in entry if key not in ("id", "description", "passes", "check")]:
            lines.append(f"{key}: {json.dumps(entry[key], ensure_ascii=False)}")
        share = run.settings.context_limit - room(run) - len(f"\n{WORK_ON} {feature.id} and nothing else: ")
        text = clip("\n".join(lines), max(share, 0), f" [the rest is in {CHECKLIST_FILE}]")
        return replace(feature, description=text)


def fit(run: Run, opening: str, transcript: list[str]) -> tuple[str, list[str]]:
    """The compaction slot. Entries made before the limit was lowered are cut to the new size first."""
    longest = run.settings.observation_limit + 40  # for the entry's first line
    return fitting.compact_when_full(run, opening, [clip(entry, longest) for entry in transcript])


def quote(reply: str) -> str:
    return "\n".join(QUOTE + line for line in reply.strip().split("\n")) if reply.strip() else ""
