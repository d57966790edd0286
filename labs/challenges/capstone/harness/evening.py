"""The parts from which a night is built: an ordinary repository, and the model's ordinary steps."""

from dataclasses import replace
from random import Random
from typing import Any

from .model import Feature, Fix, Run, Step, Write
from .night import Night
from .product import RULES, RULES_TEXT, SETTINGS, Report, draw_shop

SETTINGS_TEXT = "SEP=,\n"


class Evening:
    """The repository before the night. Each kind of night adds its own features and files."""

    def __init__(self, rng: Random) -> None:
        self.rng, self.shop = rng, draw_shop(rng)
        self.reports = self.shop.reports[:2]
        self.features: list[Feature] = []
        self.files = {RULES: RULES_TEXT, SETTINGS: SETTINGS_TEXT, "checks/orders.csv": self.shop.orders}
        self.files |= {".gitignore": "build/\n", "bin/README": "One script for each report.\n"}
        self._number = rng.randint(1, 60)

    def add(self, report: Report, note: str = "", check: str = "", stamp: str = "", **script: Any) -> Feature:
        self._number += 1
        self.files[report.check_path] = report.check(check, stamp)
        description = f"{report.path} prints {report.prints}{note}."
        script.setdefault("draft", (write(report),))
        entry = (f"F{self._number:02}", description, f"sh {report.check_path}", report.path)
        self.features.append(Feature(*entry, **script))
        return self.features[-1]

    def add_ordinary(self) -> None:
        for report in self.reports:
            self.add(report)

    def with_header(self) -> str:
        header = f"# Owner: {self.rng.choice(('sales', 'audit', 'stock'))}-{self.rng.randint(10, 99)}"
        self.files[RULES] += f"RULE: The first line of every script in bin/ is `{header}`.\n"
        return header

    def night(
        self, name: str, lesson: int | str, trouble: str, question: str, check: str = "", **more: Any
    ) -> Night:
        return Night(name, check or name, lesson, trouble, question, tuple(self.features), self.files, **more)


def write(report: Report, script: str = "", *more: Run | Write) -> Step:
    return Step(f"I will write {report.path}.", (Write(report.path, script or report.script()), *more))


def fix(report: Report, *signs: str, also: tuple[Run | Write, ...] = (), script: str = "") -> Fix:
    step = write(report, script, *also)
    return Fix(signs, (replace(step, talk=f"I see the failure, and will fix {report.path}."),))
