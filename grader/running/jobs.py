"""The data that the grader exchanges with the process that runs an answer."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from ..labs import labs_up_to, load_lab
from ..problems import Cell, Cells

CHECKS, EXPERIMENT = b"c", b"e"  # the first byte of a job. The fork server reads only this byte
CHECK_ENDED = b"\t"  # sent before the reply to show progress. JSON treats it as whitespace
LIST_RUNS = "?"  # used as a run's name, to ask which runs the experiment has


@dataclass(frozen=True)
class Job:
    """A request to run a lab's checks, one `run` of its experiment, or one `scenario` of a challenge."""

    lab_folder: str
    answers: dict[int, str]
    timeout: float
    seed: int = 0
    run: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    only: str = ""  # a single test to run. Empty means all tests
    scenario: str | None = None  # "" means the first

    def cells(self) -> Cells:
        labs = [lab for lab in labs_up_to(load_lab(Path(self.lab_folder))) if lab.day in self.answers]
        return Cells({lab.module: Cell(lab.key, self.answers[lab.day]) for lab in labs})

    def encode(self) -> bytes:
        return (CHECKS if self.run is None else EXPERIMENT) + json.dumps(asdict(self)).encode() + b"\n"

    @classmethod
    def decode(cls, line: bytes) -> Self:
        """Build a job from the output of `encode`, without its first byte."""
        fields = json.loads(line)
        return cls(**fields | {"answers": {int(day): cell for day, cell in fields["answers"].items()}})


@dataclass(frozen=True)
class JobResult:
    """How a job's process ended, and what it had reported before it ended."""

    channel: str = ""  # one JSON object per line, each with a `kind`
    stack: str = ""  # faulthandler's dump, after a timeout or a fatal signal
    timed_out: bool = False
    exit_code: int = 0  # negative for a signal

    def messages(self, kind: str) -> list[dict[str, Any]]:
        found = []
        for line in self.channel.split("\n"):
            if line.startswith(f'{{"kind": "{kind}"'):
                try:
                    found.append(json.loads(line))
                except (ValueError, RecursionError):
                    continue  # the process died while it was writing
        return found
