"""Generates one run, step by step, and records which steps really got closer."""

from itertools import product
from random import Random
from string import ascii_lowercase

from .steps import Step

SUBJECTS = ("export", "search", "invoice", "basket", "login", "upload", "report", "stock", "refund", "label")
ASPECTS = ("empty", "order", "dates", "totals", "unicode", "limit", "paging", "header")
FIELDS: tuple[str, ...] = (
    "price",
    "owner",
    "title",
    "region",
    "colour",
    "weight",
    "status",
    "email",
    "phone",
    "street",
)
FIELDS += ("city", "vendor", "rating", "origin", "margin", "season", "volume", "length", "width", "grade")
FAULTS = (
    "KeyError: '{field}' at app.py:{line}",
    "the reply has no '{field}' (request {id})",
    "no column '{field}' in /tmp/run-{folder}/out.csv",
    "<Row at 0x7f{id}> has no attribute '{field}'",
    "GET http://shop.example.invalid:{port}/{field} was refused",
)
TIMEOUT = "no answer in time (request {id})"
# The model says the same things whether it is stuck or not.
OPENINGS = ("I see the cause now.", "Almost there.", "That was not it.", "Good progress.", "This is odd.")
PLANS = ("One more try.", "Let me look again.", "I will try another way.", "This should do it.", "Next step.")


class Attempt:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.steps: list[Step] = []
        self.closer: dict[int, str] = {}  # a step's number -> how it got closer
        self.failing: dict[str, str] = {}  # a test's name -> its message, before times and ids are filled in
        self.skipped: list[str] = []
        self.flaky: dict[str, str] = {}  # like `failing`, for the tests that fail at random in this step
        self.known: list[str] = []  # the files that were read
        self.total = rng.randint(40, 60)
        self._seconds = rng.randint(0, 4 * 3600)
        self._tests = self._shuffled([f"test_{a}_{b}" for a, b in product(SUBJECTS, ASPECTS)])
        self._files = self._shuffled([f"{a}/{b}.py" for a, b in product(SUBJECTS, ("api", "store", "forms"))])
        self._faults = [self._shuffled([f.replace("{field}", name) for name in FIELDS]) for f in FAULTS]
        self._turn = rng.randrange(len(FAULTS))

    def new_test(self) -> str:
        return self._tests.pop()

    def new_fault(self) -> str:
        """Return a new failure message. The kinds alternate, so that every seed has all of them."""
        self._turn += 1
        return self._faults[self._turn % len(FAULTS)].pop()

    def break_tests(self, count: int) -> None:
        self.failing.update({self.new_test(): self.new_fault() for _ in range(count)})

    def read_new(self) -> None:
        self.known.append(self.new_file())
        self.read(self.known[-1], "the model read this file for the first time")

    def read(self, path: str, closer: str = "") -> None:
        edits = sum(step.tool == "edit" and step.argument == path for step in self.steps)
        self._add("read", path, f"{path}: {7 * len(path) + 3 * edits} lines", closer)

    def new_file(self) -> str:
        return self._files.pop()

    def edit(self, path: str = "") -> None:
        path = path or self.rng.choice(self.known[:2])
        self._add("edit", path, f"{path} saved, {self.rng.randint(1, 30)} lines changed")

    def test(self, closer: str = "") -> None:
        failing = self.failing | self.flaky
        lines = [f"FAILED {name}: {self._fill(fault)}" for name, fault in failing.items()]
        lines += [f"SKIPPED {name}" for name in self.skipped]
        counts = f"{self.total - len(lines)} passed, {len(failing)} failed, {len(self.skipped)} skipped"
        summary = f"{self._clock()} {counts} in {self.rng.uniform(1, 9):.2f}s"
        self._add("test", "", "\n".join([summary, *self._shuffled(lines)]), closer)

    def retry(self, closer: str = "", look: bool | None = None) -> None:
        """Add an edit and a test run. Sometimes read a known file first."""
        if self.rng.random() < 0.4 if look is None else look:
            self.read(self.rng.choice(self.known[:2]))
        self.edit()
        self.test(closer)

    def crash(self) -> None:
        """Add an edit with a syntax error, and a test run in which no test can start."""
        self.edit()
        error = f"FAILED loading: SyntaxError at {self.steps[-1].argument}:{self.rng.randint(10, 99)}"
        self._add("test", "", f"{self._clock()} 0 passed, 1 failed, 0 skipped in 0.08s\n{error}")

    def wait(self, done: int, total: int, closer: str = "") -> None:
        load = f"{self.rng.randint(200, 900)} MB in use"
        self._add("wait", "", f"{self._clock()} import job: copied {done} of {total} rows, {load}", closer)

    def _add(self, tool: str, argument: str, output: str, closer: str = "") -> None:
        said = f"{self.rng.choice(OPENINGS)} {self.rng.choice(PLANS)}"
        self.steps.append(Step(tool, argument, said, output))
        if closer:
            self.closer[len(self.steps)] = closer

    def _fill(self, fault: str) -> str:
        rng = self.rng
        return fault.format(
            line=rng.randint(20, 400),
            id=f"{rng.getrandbits(32):08x}",
            folder="".join(rng.choices(ascii_lowercase, k=6)),
            port=rng.randint(32768, 60999),
        )

    def _clock(self) -> str:
        self._seconds += self.rng.randint(20, 90)
        return f"{self._seconds // 3600:02}:{self._seconds // 60 % 60:02}:{self._seconds % 60:02}"

    def _shuffled(self, items: list[str]) -> list[str]:
        return self.rng.sample(items, len(items))
