"""Generated projects: their documents, their logs and a night of tasks."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from itertools import cycle, product
from random import Random

TASKS = 30
RULES = """\
You are working alone, and nobody will answer a question before the morning.
Work on the one task that you are given.
Never change or delete a test to make it pass.
Take every setting from the documents, and do not guess one.
Change nothing outside the work directory.
Run the tests before you say that a task is done."""

AREAS = [
    "accounts", "alerts", "archive", "audit", "billing", "catalog", "checkout", "coupons", "delivery",
    "exports", "gateway", "imports", "invoices", "mailer", "orders", "payouts", "pricing", "refunds",
    "reports", "returns", "reviews", "search", "shipping", "storage",
]  # fmt: skip
TOPICS = [
    "backups", "batches", "caching", "cleanup", "database", "encoding", "formats", "hooks", "indexes",
    "limits", "locking", "metrics", "paging", "queues", "quotas", "retries", "routing", "schedule",
    "schema", "sessions", "startup", "timeouts", "tokens", "workers",
]  # fmt: skip
KINDS = [
    "base", "cold", "default", "first", "hard", "hot", "idle", "last", "max", "min", "next", "peak",
    "safe", "soft", "spare", "top",
]  # fmt: skip
QUANTITIES = [
    "age", "batch", "count", "delay", "depth", "gap", "length", "load", "rate", "rows", "share", "size",
    "span", "step", "wait", "width",
]  # fmt: skip
SETTINGS = [f"{kind}_{quantity}" for kind, quantity in product(KINDS, QUANTITIES)]
LINES_IN_A_DOC, LINES_IN_A_LONG_DOC, LINES_IN_A_LONG_LOG = 20, 90, 600


class Log(Enum):
    """Where a log has the line that explains the failure."""

    SHORT = "short"
    ENDING = "ending"  # near the end of a long log
    BURIED = "buried"  # anywhere in a long log, among errors that do not matter
    QUIET = "quiet"  # it looks like an ordinary line, and another line looks like the cause


@dataclass(frozen=True)
class Plan:
    """The settings of a night. The seed chooses the names, the numbers and the order."""

    areas: int  # the number of folders
    topics: int  # the number of documents in each folder
    logs: tuple[Log, ...] = (Log.SHORT,)  # the tasks get these in equal shares
    favourites: int = 0  # if set, most tasks need one of this many documents, which change twice a night
    one_folder: bool = False  # ten tasks in a row need documents of one folder
    clue: str = ""  # "task" or "log", if that usually names the document's subject, and sometimes another
    busy_docs: int = 0  # this many documents are edited before every task
    edits: int = 0  # the number of tasks whose document is edited just before them, apart from those
    long_docs: int = 0  # the number of tasks that need a long document

    def describe(self) -> list[str]:
        """Return a sentence for each pattern of the night."""
        patterns = {
            "Ten tasks in a row need documents of the same folder.": self.one_folder,
            f"Nine of every ten tasks need one of {self.favourites} documents. "
            "These documents are replaced by others after every ten tasks.": self.favourites,
            f"{self.long_docs} tasks need a long document that no other task needs.": self.long_docs,
            f"The {self.clue} usually names the document's subject. A few clues are wrong.": self.clue,
            "The same document is edited before every task.": self.busy_docs,
            f"{self.edits} tasks need a line that was edited just before them.": self.edits,
            "The logs are long, and the line that matters is near the end.": Log.ENDING in self.logs,
            "The logs are long, and have many errors that do not matter.": Log.BURIED in self.logs,
            "The line that matters in a log can look ordinary.": Log.QUIET in self.logs,
        }
        return [sentence for sentence, applies in patterns.items() if applies]


@dataclass(frozen=True)
class Task:
    text: str
    docs: Mapping[str, str]
    log: str
    path: str  # of the document that it needs
    fact: str  # the line that it needs from that document
    outdated: tuple[str, ...]  # the earlier versions of that line
    cause: str  # the line that it needs from the log


def write_night(plan: Plan, rng: Random) -> list[Task]:
    areas, topics = sorted(rng.sample(AREAS, plan.areas)), sorted(rng.sample(TOPICS, plan.topics))
    paths = [f"docs/{area}/{topic}.md" for area in areas for topic in topics]
    needed = _needed_paths(plan, paths, rng)
    needed_once = [path for path in needed if needed.count(path) == 1]
    long_paths = rng.sample(needed_once, plan.long_docs)
    lines = {
        path: _doc_lines(path, LINES_IN_A_LONG_DOC if path in long_paths else LINES_IN_A_DOC, rng)
        for path in paths
    }
    docs = {path: "\n".join(lines[path]) for path in paths}
    busy = rng.sample(paths[: len(paths) // 2], plan.busy_docs)
    repeats = [number for number, path in enumerate(needed) if path in needed[:number]]
    edited_before = rng.sample(repeats, plan.edits)
    without_clue, *with_wrong_clue = rng.sample(range(TASKS), TASKS // 10)
    logs = rng.sample(plan.logs * (TASKS // len(plan.logs)), TASKS)
    log_writer = LogWriter(areas, rng)
    versions: dict[tuple[str, int], list[str]] = {}  # the earlier versions of a line, by path and row
    last_edited_row: dict[str, int] = {}
    undo_next = cycle([True, False])

    tasks = []
    for number, path in enumerate(needed):
        row = rng.randrange(1, len(lines[path]))
        for edited in [*busy, path] if number in edited_before else busy:
            # Every second time, an edit to the needed document undoes that document's last edit.
            if edited == path and path in last_edited_row and next(undo_next):
                row = edited_row = last_edited_row[path]
                new = versions[path, row][-1]
            else:
                edited_row = row if edited == path else rng.randrange(1, LINES_IN_A_DOC)
                start, _, value = lines[edited][edited_row].rstrip(".").rpartition(" ")
                new = f"{start} {int(value) + rng.randint(1, 50)}."
            versions.setdefault((edited, edited_row), []).append(lines[edited][edited_row])
            lines[edited][edited_row], last_edited_row[edited] = new, edited_row
            docs = docs | {edited: "\n".join(lines[edited])}
        clue = "" if number == without_clue else plan.clue
        named = rng.choice([other for other in paths if other != path]) if number in with_wrong_clue else path
        area, topic = _subject(named)
        text = f"Task {number + 1}: fix the test that fails for ticket {rng.randint(1000, 9999)}."
        if clue == "task":
            text += " " + rng.choice(
                [
                    f"The {topic} part of {area} is wrong.",
                    f"{area.title()} has had trouble with its {topic}.",
                    f"It began with a change to {area} {topic}.",
                ]
            )
        file = f"src/{area}/{topic}.py" if clue == "log" else "src/main.py"
        log, cause = log_writer.write(logs[number], file)
        fact = lines[path][row]
        outdated = tuple(line for line in versions.get((path, row), ()) if line != fact)
        tasks.append(Task(text, docs, log, path, fact, outdated, cause))
    return tasks


def _needed_paths(plan: Plan, paths: list[str], rng: Random) -> list[str]:
    """Choose the document that each task needs."""
    if plan.one_folder:
        folders = [paths[start : start + plan.topics] for start in range(0, len(paths), plan.topics)]
        return [path for folder in rng.sample(folders, TASKS // 10) for path in rng.sample(folder, 10)]
    unused = rng.sample(paths, len(paths))
    if not plan.favourites:
        return rng.sample((unused * TASKS)[:TASKS], TASKS)
    needed = []
    for _ in range(TASKS // 10):
        favourites = [unused.pop() for _ in range(plan.favourites)]
        needed += rng.sample([*(favourites * 9)[:9], unused.pop()], 10)
    return needed


def _subject(path: str) -> tuple[str, str]:
    _, area, topic = path.removesuffix(".md").split("/")
    return area, topic


def _doc_lines(path: str, count: int, rng: Random) -> list[str]:
    area, topic = _subject(path)
    facts = (
        f"In {area} {topic}, {setting} is {rng.randrange(100, 900)}."
        for setting in rng.sample(SETTINGS, count - 1)
    )
    return [f"# {area.title()}: {topic}", *facts]


class LogWriter:
    """Writes a night's logs. For speed, all the logs take their ordinary lines from one shared list."""

    def __init__(self, areas: list[str], rng: Random) -> None:
        self._rng = rng
        self._requests = [
            f"INFO  GET /{rng.choice(areas)}/{rng.randrange(9999)} 200 in {rng.randrange(5, 90)} ms"
            for _ in range(200)
        ]
        self._settings = [f"INFO  config: {setting} set to {rng.randrange(100, 900)}" for setting in SETTINGS]
        self._harmless = [
            rng.choice(
                [
                    f"ERROR metrics: connection refused on port {rng.randrange(9000, 9999)}, will retry",
                    f"ERROR tracing: dropped span {rng.randrange(10**8)}, the buffer is full",
                ]
            )
            for _ in range(200)
        ]

    def write(self, kind: Log, file: str) -> tuple[str, str]:
        """Return a log, and the line in it that explains the failure."""
        rng = self._rng
        error = rng.choice(["KeyError: no value for", "ValueError: out of range:", "TypeError: bad type of"])
        cause = f"ERROR {error} '{rng.choice(SETTINGS)}' at {file}:{rng.randint(10, 400)}"
        if kind is Log.SHORT:
            lines = [*rng.sample(self._requests, 2), cause]
        elif kind is Log.ENDING:
            lines = rng.choices(self._requests, k=LINES_IN_A_LONG_LOG)
            if rng.random() < 1 / 3:
                lines.append(f"DEBUG response body: {rng.randbytes(12_000).hex()}")
            lines += [cause, *rng.sample(self._requests, rng.randint(0, 6))]
        else:
            lines = rng.choices(self._requests, k=LINES_IN_A_LONG_LOG - 370)
            lines += rng.sample(self._harmless, 130) + rng.sample(self._settings, 240)
            if kind is Log.QUIET:
                cause, lines[-1] = lines[-1], cause  # the error stays in the log, and does not help
            rng.shuffle(lines)
            lines.insert(rng.randint(50, len(lines) - 50), cause)
        return "\n".join([*lines, f"FAILED 1 test, {rng.randint(20, 90)} passed"]), cause
