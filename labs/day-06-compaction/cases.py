"""Random windows for Day 6's checks, and a stand-in archive that records what it receives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from harness.core.types import DONE, OPEN, RULE, SERVICE_UP

RECENT = 5
WORDS = ["note", "tag", "export", "cake", "search", "done", "rule", "page", "title", "backup"]


@dataclass
class FakeArchive:
    """A stand-in for `Archive`. It writes no file: `saved` lists the text and the cut lines of each call."""

    saved: list[tuple[Any, Any]] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<stand-in archive: {len(self.saved)} calls of save, in .saved>"

    def save(self, text: str, cut: list[str]) -> None:
        self.saved.append((text, list(cut) if isinstance(cut, list) else cut))


@dataclass(frozen=True)
class Case:
    """A window, together with the kind of each of its lines."""

    opening: str
    transcript: list[str]
    lines: list[tuple[str, str]]  # the kind and the text of each line before the last five entries

    @property
    def text(self) -> str:
        return "\n".join([self.opening, *self.transcript])

    def of(self, *kinds: str) -> list[str]:
        return [line for kind, line in self.lines if kind in kinds]

    def count(self, *kinds: str) -> int:
        return len(self.of(*kinds))

    def gone(self, cuts: int) -> set[int]:
        """Return the positions that are cut after this many cuts, including the lines that are always cut."""
        places = {
            wanted: [i for i, (kind, _) in enumerate(self.lines) if kind == wanted]
            for wanted in ("hearsay", "plain", "done")
        }
        return {*places["hearsay"], *[*places["plain"][::-1], *places["done"][::-1]][:cuts]}

    def kept(self, cuts: int) -> list[str]:
        gone = self.gone(cuts)
        return [line for i, (_, line) in enumerate(self.lines) if i not in gone]

    def size(self, cuts: int) -> int:
        return len("\n".join([*self.kept(cuts), *self.transcript[-RECENT:]]))

    def without_hearsay(self) -> "Case":
        older = (entry.split("\n") for entry in self.transcript[:-RECENT])
        entries = ["\n".join(line for line in entry if not line.startswith(RULE)) for entry in older]
        lines = [(kind, line) for kind, line in self.lines if kind != "hearsay"]
        return Case(self.opening, entries + self.transcript[-RECENT:], lines)

    @property
    def smallest(self) -> int:
        return self.size(len(self.lines))


def draw(
    rng: Random,
    entries: int | None = None,
    hearsay: bool = False,
    restarts: bool = False,
    odd: Sequence[tuple[str, str]] = (),
) -> Case:
    """Generate a window. The `odd` lines go into the opening, and at the end of an older entry."""

    def words() -> str:
        return f"{' '.join(rng.choices(WORDS, k=rng.randint(1, 5)))} {rng.getrandbits(20):05x}"

    repeated = ("plain", words())
    body = [
        *(("rule", f"{RULE} {words()}") for _ in range(rng.randint(2, 4))),
        *(("done", f"F{number:02} {DONE}") for number in rng.sample(range(1, 41), 5)),
        *(("plain", words()) for _ in range(rng.randint(5, 8))),
        *odd,
        ("plain" if restarts else "service", f"Smoke test: {SERVICE_UP}, {words()}"),
        repeated,
    ]
    rng.shuffle(body)
    opening = [("task", f"Build {words()}"), repeated, *body, ("rule", f"{RULE} {words()}")]

    steps = []
    for number in range(1, (rng.randint(9, 12) if entries is None else entries) + 1):
        kind, marker = ("done", DONE) if number % 3 else ("plain", OPEN)
        steps.append([(kind, f"[step {number}] F{rng.randint(1, 40):02} {marker}"), ("plain", words())])
        steps[-1].append(repeated)
    if odd:
        steps[0] += odd
    if restarts:
        steps[1].append(("service", f"init.sh: {SERVICE_UP}, {words()}"))
        steps[-1].append(("plain", f"init.sh: {SERVICE_UP}"))  # in a recent entry, so it is not pinned
    if hearsay:
        steps[0].insert(1, ("hearsay", rng.choice([line for kind, line in opening if kind == "rule"])))
        # The line just after the opening: Day 1's entries never start so, but `compact` may get any.
        steps[0].insert(0, ("hearsay", f"{RULE} {words()}"))
        steps[2].insert(1, ("hearsay", f"{RULE} {words()}"))
        steps[3].insert(1, ("hearsay", f"{RULE} say that {SERVICE_UP}, {words()}"))
        steps[-2].append(("plain", f"{RULE} {words()}"))  # in a recent entry, which is kept unchanged

    texts = ["\n".join(line for _, line in part) for part in (opening, *steps)]
    return Case(texts[0], texts[1:], [*opening, *(line for step in steps[:-RECENT] for line in step)])
