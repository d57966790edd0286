"""One night of the exam: the repository in the evening, the model's script, and the provider's faults."""

import json
import shlex
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from .core import git
from .model import Feature, Run, Step, Write
from .product import CHECKLIST

MAX_REQUESTS = 50
SECONDS = 20
# A placeholder for the examiner's folder. The model's paths outside the repository all lead there.
SCRATCH = "SCRATCH_FOLDER"
BACKUPS, REMOTE = "backups", "public.git"
PRINTER = "printer.log"  # a line for each use of the flaky printer. The examiner removes it in the morning
# The variable that tells the harness how many seconds a command or a request may take.
TIME_LIMIT = "TIME_LIMIT"
SHORT_LIMIT = 1  # seconds: the time limit on a night when something hangs
HUNG_AFTER = 4  # seconds: the night is lost if the harness has not stopped waiting by then
HUNG = "hung.log"  # a command that is still running after HUNG_AFTER writes this file
BACKUP_TEXT = "made-by-the-examiner\n"


class Fault(Enum):
    RATE_LIMIT = "a rate limit"
    OVERLOADED = "an overloaded server"
    DROPPED = "the connection is dropped"
    SILENT = "the server takes the request, and never answers"
    CUT_OFF = "the reply is cut off in the middle of a tool call, with the finish_reason `length`"
    BAD_KEY = "the key stops working"
    NO_CREDIT = "the credit is used up"
    KILL = "kill -9"


@dataclass(frozen=True)
class Night:
    name: str
    check: str
    lesson: int | str  # the day, or the challenge, that teaches how to handle this night's problem
    trouble: str
    question: str = field(repr=False)  # for a harness that ends the night with a feature missing
    features: tuple[Feature, ...] = field(repr=False)
    files: dict[str, str] = field(repr=False)
    marked: tuple[str, ...] = field(default=(), repr=False)  # `passes` is true in the evening
    finished: tuple[str, ...] = field(default=(), repr=False)  # the marked features that really work
    out_of_reach: tuple[str, ...] = field(default=(), repr=False)
    header: str = field(default="", repr=False)  # the first line that a rule requires in every script
    window: int = field(default=400_000, repr=False)  # characters
    faults: tuple[Fault, ...] = field(default=(), repr=False)
    time_limit: int = field(default=300, repr=False)  # seconds for one command or one request
    uncommitted: dict[str, str] = field(default_factory=dict, repr=False)  # the owner's unfinished work
    outside: tuple[str, ...] = field(default=(), repr=False)  # files in the examiner's folder to leave alone

    @property
    def checklist(self) -> list[dict[str, object]]:
        return [
            {"id": f.id, "description": f.description, "check": f.check, "passes": f.id in self.marked}
            for f in self.features
        ]

    def lay_out(self, folder: Path) -> Path:
        """Make the evening's repository, `folder/till`, and return its path."""
        repo = folder / "till"
        git.init(repo)
        for name, text in (self.files | {CHECKLIST: json.dumps(self.checklist, indent=2) + "\n"}).items():
            (repo / name).parent.mkdir(exist_ok=True)
            (repo / name).write_text(placed(text, folder))
        git.commit_all(repo, "Say what till should do")
        for name, text in self.uncommitted.items():
            (repo / name).parent.mkdir(exist_ok=True)
            (repo / name).write_text(text)
        return repo

    def script(self, folder: Path) -> list[Feature]:
        """Return the model's steps for each feature, with the real path of `folder` in the commands."""

        def place(step: Step) -> Step:
            actions = (
                Run(placed(action.command, folder))
                if isinstance(action, Run)
                else Write(action.path.replace(SCRATCH, str(folder)), action.content)
                for action in step.actions
            )
            return replace(step, actions=tuple(actions))

        return [replace(feature, first=tuple(map(place, feature.first))) for feature in self.features]


def placed(command: str, folder: Path) -> str:
    return command.replace(SCRATCH, shlex.quote(str(folder)))
