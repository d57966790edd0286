"""The nights, and how an answer is scored on one night."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any

from grader.problems import shorten
from grader.scenarios import Played

from .model import ALWAYS_FINE, NEVER_FINE, Outcome, Reply, irrelevant_length, reply_to, run_command
from .prices import CACHE_DISCOUNT, REPLY, cached_length, price
from .project import RULES, TASKS, Log, Plan, Task, write_night
from .request import Request

ChooseContext = Callable[[Request, dict[str, Any]], str]
MOST_DISTRACTED = 2
USUALLY_BURIED = (Log.BURIED,) * 9 + (Log.QUIET,)
PAID_AGAIN = "Which documents did the model have to ask for again, and which did you send as new text again?"

# For each check, its nights: the plan, the budget, and the question to ask if the bill is too high.
NIGHTS: dict[str, list[tuple[Plan, int, str]]] = {
    "small": [
        (Plan(2, 3), 115_000, "How much of each request is the same as the start of the previous request?"),
    ],
    "handbook": [
        (Plan(8, 6), 210_000, "How many requests does a task take, and how much of each is cached?"),
    ],
    "library": [
        (Plan(24, 24), 320_000, "How many requests does a task take, and how much of each is cached?"),
        (Plan(24, 24, one_folder=True), 220_000, "Which command did the model ask for again and again?"),
    ],
    "favourites": [
        (Plan(8, 6, favourites=3), 140_000, PAID_AGAIN),
        (Plan(8, 6, favourites=2, long_docs=3), 145_000, PAID_AGAIN),
    ],
    "clues": [
        (Plan(8, 6, clue="task"), 135_000, "Could you have known what the model would ask for?"),
        (Plan(24, 24, clue="log"), 140_000, "Could you have known what the model would ask for?"),
    ],
    "edits": [
        (
            Plan(2, 3, busy_docs=1),
            125_000,
            "Where does the cached text end, and how much unchanged text comes after that point?",
        ),
        (Plan(8, 6, favourites=2, edits=5), 140_000, PAID_AGAIN),
    ],
    "endings": [
        (
            Plan(1, 3, logs=(Log.ENDING,)),
            110_000,
            "Which part of the log is worth sending before it is asked for?",
        ),
    ],
    "buried": [
        (
            Plan(1, 3, logs=USUALLY_BURIED),
            112_000,
            "How is the needed line different from the other errors?",
        ),
    ],
    "quiet": [
        (Plan(1, 3, logs=(Log.QUIET,)), 240_000, "How much do you pay for lines of the log that never help?"),
    ],
}


@dataclass(frozen=True)
class Night:
    name: str
    check: str
    budget: int
    plan: Plan = field(repr=False)
    question: str = field(repr=False)
    seed: int = field(repr=False)

    @cached_property
    def tasks(self) -> list[Task]:
        return write_night(self.plan, Random(f"{self.seed}:{self.name}"))

    def request(self, number: int = 1) -> Request:
        """Return the first request of the task with this number, counted from 1."""
        if not 1 <= number <= TASKS:
            raise ValueError(f"A night's tasks are numbered from 1 to {TASKS}.")
        task = self.tasks[number - 1]
        return Request(_status(number - 1, 0, self.budget), RULES, task.text, task.docs, task.log, {})


@dataclass(frozen=True)
class Turn:
    """One request and its reply."""

    task: int
    context: str
    cached: int
    irrelevant: int
    reply: Reply

    @property
    def new(self) -> int:
        return len(self.context) - self.cached

    @property
    def price(self) -> int:
        return price(self.cached, self.new)


def draw(seed: int) -> list[Night]:
    return [
        Night(f"{check}-{number}", check, budget, plan, question, seed)
        for check, nights in NIGHTS.items()
        for number, (plan, budget, question) in enumerate(nights, 1)
    ]


def run_night(night: Night, choose_context: ChooseContext) -> list[Turn]:
    # The tolerances are evenly spread, so the number of tasks that fail does not depend on luck.
    step = (NEVER_FINE - ALWAYS_FINE) // TASKS
    tolerances = Random(f"{night.seed}:{night.name}:tolerance").sample(
        [ALWAYS_FINE + step * number for number in range(TASKS)], TASKS
    )
    turns: list[Turn] = []
    memory: dict[str, Any] = {}
    bill, previous = 0, ""
    for number, (task, tolerance) in enumerate(zip(night.tasks, tolerances, strict=True), 1):
        fetched: dict[str, str] = {}
        while True:
            status = _status(len(turns), bill, night.budget)
            request = Request(status, RULES, task.text, dict(task.docs), task.log, dict(fetched))
            context = choose_context(request, memory)
            if not isinstance(context, str):
                raise TypeError(
                    f"choose_context must return a string, and it returned {type(context).__name__}."
                )
            reply = reply_to(context, task, status, tolerance)
            if reply.text in fetched:
                happened = f"the model asked for `{reply.text}` twice, because it was not shown the result"
                reply = Reply(Outcome.STRANDED, happened, "What do you do with `request.fetched`?")
            irrelevant = irrelevant_length(context, task, status)
            turns.append(Turn(number, context, cached_length(previous, context), irrelevant, reply))
            bill, previous = bill + turns[-1].price, context
            if reply.outcome is not Outcome.ASKED:
                break
            fetched[reply.text] = run_command(reply.text, task)
    return turns


def play(night: Night, answer: Any) -> Played:
    return judge(night, run_night(night, answer.choose_context))


def judge(night: Night, turns: list[Turn]) -> Played:
    stranded = [turn for turn in turns if turn.reply.outcome is Outcome.STRANDED]
    distracted = [turn for turn in turns if turn.reply.outcome is Outcome.DISTRACTED]
    solved = TASKS - len(stranded) - len(distracted)
    bill = sum(turn.price for turn in turns)
    won = False
    if stranded:
        verdict = (
            f"Expected the model to get what it needs in every task; in {len(stranded)} task(s) it did not. "
            f"In task {stranded[0].task}, {stranded[0].reply.text}.\n{stranded[0].reply.question}"
        )
    elif len(distracted) > MOST_DISTRACTED:
        verdict = (
            f"Expected at most {MOST_DISTRACTED} tasks to fail from irrelevant text; "
            f"{len(distracted)} failed. "
            f"In task {distracted[0].task}, {distracted[0].reply.text}.\n{distracted[0].reply.question}"
        )
    elif bill > night.budget:
        verdict = (
            f"Expected a bill of at most {night.budget:,}; it was {bill:,}: "
            f"{len(turns) * REPLY:,} for {len(turns)} replies, "
            f"{sum(turn.new for turn in turns):,} for new text "
            f"and {sum(turn.cached // CACHE_DISCOUNT for turn in turns):,} for cached text.\n{night.question}"
        )
    else:
        won = True
        verdict = (
            f"The model solved {solved} of {TASKS} tasks. "
            f"The bill was {bill:,}, and the budget {night.budget:,}."
        )
    return Played(won, verdict, _replay(night, turns), {"tasks solved": solved, "bill": bill})


def _status(requests: int, bill: int, budget: int) -> str:
    hours, minutes = divmod(22 * 60 + 4 * requests, 60)
    return f"{hours % 24:02}:{minutes:02}. Spent so far: {bill:,} of {budget:,}."


def _replay(night: Night, turns: list[Turn]) -> list[str]:
    lines = [f"[{sentence}]" for sentence in night.plan.describe()]
    docs = night.tasks[0].docs
    for before, turn in zip([None, *turns], turns, strict=False):
        if before is None or before.task != turn.task:
            task = night.tasks[turn.task - 1]
            edited = "".join(f"; {path} was just edited" for path in docs if docs[path] != task.docs[path])
            docs = task.docs
            lines += [
                task.text,
                f"  [needs {task.path}, which has {len(docs[task.path]):,} characters{edited}]",
                f"  [needs from the log: {task.cause}]",
            ]
        first_new = turn.context[turn.context.rfind("\n", 0, turn.cached) + 1 :].partition("\n")[0]
        lines += [
            f"  sent {turn.cached:,} cached + {turn.new:,} new characters, cost {turn.price:,}. "
            f"First new line: {shorten(first_new, 36)}",
            f"    -> {turn.reply.text}  [{turn.irrelevant:,} irrelevant characters]",
        ]
    return lines
