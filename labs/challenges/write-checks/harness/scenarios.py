"""The programs to judge. Each scenario has a correct program and a broken copy of it."""

import re
from dataclasses import dataclass, field
from random import Random
from types import ModuleType

from grader.scenarios import Played

from .faults import BREACHES, FAULTS, NO_SETTLE
from .program import MAX_RUNS, Program, Result, TooManyRuns
from .sources import BEHAVIOURS, LAYOUTS, NAMES, Edits, build

MAX_COMPLAINT = 400
REMEDY = r"\b(main|mov(e|ing)|return\w*|rais(e|ing)|remov(e|ing)|delet(e|ing))\b"


@dataclass(frozen=True)
class Scenario:
    name: str
    check: str
    source: str = field(repr=False)  # for `Program(source)`
    right: bool
    why: str = field(repr=False)
    witness: str = field(default="", repr=False)  # an input on which it goes wrong
    breach: tuple[str, str] | None = field(default=None, repr=False)  # a function, and what it must not use
    twin: "Scenario | None" = field(default=None, repr=False)  # judged too, so a constant answer loses


def draw(seed: int) -> list[Scenario]:
    rng = Random(f"write-checks:{seed}")
    scenarios: list[Scenario] = []

    def add(
        check: str,
        why: str,
        edits: Edits,
        *,
        witness: str = "",
        breach: tuple[str, str] | None = None,
        right: bool = False,
    ) -> None:
        names = {placeholder: rng.choice(choices) for placeholder, choices in NAMES.items()}
        name = f"{check}-{sum(each.check == check for each in scenarios) + 1}"
        if right:
            fault = FAULTS[1]
            twin = Scenario(name, check, build(names, edits, fault.edits), False, fault.what, fault.witness)
        else:
            twin = Scenario(name, check, build(names), True, "it is the simplest correct program")
        if breach:
            breach = names.get(breach[0], breach[0]), breach[1]
            why = f"{breach[0]} uses {breach[1]}" + (
                f", and settle uses {breach[0]}" if breach[0] != "settle" else ""
            )
        scenarios.append(Scenario(name, check, build(names, edits), right, why, witness, breach, twin))

    # Shuffled within each check, so that a scenario's name does not reveal its bug.
    order = list(dict.fromkeys(fault.check for fault in FAULTS))
    for fault in sorted(rng.sample(FAULTS, len(FAULTS)), key=lambda fault: order.index(fault.check)):
        add(fault.check, fault.what, fault.edits, witness=fault.witness)
    for check, changes in (("other-behaviour", BEHAVIOURS), ("other-layout", LAYOUTS)):
        for why, edits in changes.items():
            add(check, why, edits, right=True)
    add("structure", "it has no function called settle", NO_SETTLE)
    for check in ("structure", "advice"):
        for each in rng.sample(BREACHES, len(BREACHES)):
            add(check, "", each.edits, breach=(each.function, each.uses))
    return scenarios


def play(scenario: Scenario, answer: ModuleType) -> Played:
    counts = {"broken accepted": 0, "right rejected": 0}
    losses = []
    for each in filter(None, (scenario.twin, scenario)):
        verdict, trace = _judge(each, answer, counts)
        if verdict:
            losses.append((verdict, trace))
    verdict, trace = losses[0] if losses else ("Your checks judged both programs correctly.", trace)
    return Played(not losses, verdict, trace, counts)


def _judge(scenario: Scenario, answer: ModuleType, counts: dict[str, int]) -> tuple[str, list[str]]:
    program = Program(scenario.source)
    try:
        complaints = answer.review(program)
    except TooManyRuns:
        return f"Expected at most {MAX_RUNS} runs; there were more.\nCan one input test several things?", []
    trace = [
        f"YOUR CHECKS RAN THE PROGRAM {len(program.runs)} TIME(S)"
        + (", ending with:" if program.runs else "")
    ]
    trace += [line for text, result in program.runs[-3:] for line in _run(text, result)]
    trace.append(f"YOUR CHECKS RETURNED {complaints!r}"[:1000])
    verdict = ""
    if not isinstance(complaints, list) or not all(isinstance(each, str) for each in complaints):
        verdict = (
            f"Expected a list of strings; got {complaints!r:.60}.\nDoes `review` return a list in every case?"
        )
    elif scenario.right and complaints:
        counts["right rejected"] += 1
        verdict = (
            f"Expected a correct program to be accepted ({scenario.why}); "
            f"your complaint was {complaints[0][:160]!r}.\n"
            "Which words in the request require what you checked?"
        )
    elif not scenario.right and not complaints:
        counts["broken accepted"] += 1
        verdict = f"Expected a complaint about the program, because {scenario.why}; you returned none.\n"
        if scenario.witness:
            trace += [
                "AN INPUT THAT REVEALS THE BUG:",
                *_run(scenario.witness, Program(scenario.source).run(scenario.witness)),
            ]
            verdict += (
                "Does one of your inputs reveal this bug? If so, do your checks notice it in the output?"
            )
        else:
            verdict += (
                "Running the program cannot show this. Which code does `settle` use, and by which names?"
            )
    elif scenario.check == "advice" and scenario.breach and (missing := _missing(scenario, complaints)):
        verdict = (
            f"Expected a complaint that tells an agent what to fix ({scenario.why}); yours {missing}.\n"
            "If you could read only your complaint, which line would you change, and how?"
        )
    numbered = [f"{number:3}  {line}" for number, line in enumerate(scenario.source.splitlines(), 1)]
    return verdict, [*trace, "THE PROGRAM:", *numbered]


def _missing(scenario: Scenario, complaints: list[str]) -> str:
    """Return what the most useful complaint still does not tell the agent, or ""."""
    assert scenario.breach
    function, uses = scenario.breach
    lines = scenario.source.splitlines()
    start = next(at for at, line in enumerate(lines) if f"def {function}(" in line)
    number = next(at + 1 for at in range(start, len(lines)) if uses in lines[at])
    needs = {
        f"names neither {function} nor line {number}": rf"\b({function}|{number})\b",
        f"does not name {uses}": rf"\b{uses}\b",
        "does not say what to do, such as to move it to main": REMEDY,
        f"is longer than {MAX_COMPLAINT} characters": rf"(?s)\A.{{0,{MAX_COMPLAINT}}}\Z",
    }
    gaps = [
        [gap for gap, need in needs.items() if not re.search(need, each, re.IGNORECASE)]
        for each in complaints
    ]
    fewest = min(gaps, key=len)
    return ", and ".join(fewest)


def _run(text: str, result: Result) -> list[str]:
    return [
        f"    input  {text!r:.300}",
        f"      exit status {result.status}, out {result.out!r:.300}, err {result.err!r:.200}",
    ]
