"""A run's folder with random contents, and the opening that the docstring requires for it."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from harness.core.types import DONE, Feature, RunState
from harness.disk.notes import AGENTS_FILE, FACTS_FILE, NOTES_FILE, NOTES_HEADING, environment_map
from harness.disk.state import save_state

WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "inlet", "juniper", "kelp")
WIDE_WORDS = ("café", "naïve", "заметка", "笔记", "🌙")  # each takes more bytes than characters


@dataclass(frozen=True)
class Disk:
    home: Path
    state: RunState
    sections: dict[str, list[str]]  # the lines of each, most important first

    @property
    def opening(self) -> str:
        return "\n\n".join("\n".join(lines) for lines in self.sections.values() if lines)


def draw(
    rng: Random, home: Path, *, fresh: bool = False, size: int = 3, words: tuple[str, ...] = WORDS
) -> Disk:
    """Fill `home`, with `size` lines in each list.

    A fresh run has nothing finished, failed or noted, and no rules or facts.
    """

    def line(start: str) -> str:
        middle = rng.choices(words, k=rng.randint(1, 5 if size < 9 else 40))
        return f"{start} {' '.join(middle)} {rng.randint(100, 999)}"

    def lines(start: str, count: int = size) -> list[str]:
        return [] if fresh else [line(start) for _ in range(count)]

    # The passes and the ids are in random order, to catch an answer that takes the first few or sorts them.
    flags = [False, True, False, True, *(rng.random() < 0.5 for _ in range(size))]
    numbers = rng.sample(range(1, 41 + size), len(flags))
    features = tuple(
        Feature(f"F{number:02}", line("Show"), flag and not fresh)
        for number, flag in zip(numbers, flags, strict=True)
    )
    to_do = [feature for feature in features if not feature.passes]
    failures = {} if fresh else {f.id: tuple(lines(f"{f.id} gave", min(size, 6))) for f in to_do[:size]}
    rules, facts, notes = lines("RULE:"), lines("Fact:"), lines("-")
    task = [line("Build"), "", line("Mind")]
    if size > 1 and not fresh:  # a blank line, a repeated one and an indented one all stay as they are
        rules[1:1] = ["", rules[0]]
        notes.insert(1, notes[0])
        facts.insert(1, f"    {facts[0]}")
        # Two features can fail for one reason, and a feature that passes can have a failure too.
        failures[to_do[1].id] = (*failures[to_do[1].id][:-1], failures[to_do[0].id][-1])
        failures[features[1].id] = tuple(lines(f"{features[1].id} gave", 2))
    state = RunState("\n".join(task) + "\n", features, failures=failures)

    work = home / "work"
    (work / "docs").mkdir(parents=True, exist_ok=True)
    (work / f"{rng.choice(WORDS[3:])}.py").touch()
    if fresh:
        (work / AGENTS_FILE).write_text(" \n\n", encoding="utf-8")
    else:
        (work / AGENTS_FILE).write_text("\n" + "\n".join(rules) + "\n\n", encoding="utf-8")
        (work / FACTS_FILE).write_text("\n".join(facts) + "\n", encoding="utf-8")
        (work / NOTES_FILE).write_text(NOTES_HEADING + "\n".join(notes) + "\n", encoding="utf-8")
    save_state(home, state)
    sections = {
        "task": task,
        "rules": rules,
        "facts": facts,
        "failures": [reasons[-1] for reasons in failures.values()],
        "finished": [f"{feature.id} {DONE}" for feature in features if feature.passes],
        "to do": [f"{feature.id}: {feature.description}" for feature in to_do],
        "notes": notes[::-1],
        "map": [environment_map(work)],
    }
    return Disk(home, state, sections)
