"""Tables and charts that show what a night's requests contained, and what they cost."""

import re
from typing import Any

from course.notebook import figures, show, widgets
from course.notebook.companion import Companion
from grader.checks import chosen_seed
from grader.scenarios import find_scenario
from harness.model import ALWAYS_FINE, Outcome
from harness.prices import CACHE_DISCOUNT, REPLY
from harness.request import Request
from harness.scenarios import ChooseContext, Turn, draw, judge, run_night

HOLLOW = (
    "`choose_context` is still hollow: it has no body yet. Write it, run its cell, and run this cell again."
)


def nights() -> show.Block:
    """Return a table of the nights, with their sizes and budgets."""
    rows = []
    for night in draw(chosen_seed()):
        docs, log = night.tasks[0].docs, max(len(task.log) for task in night.tasks)
        sizes = (sum(map(len, docs.values())), log, night.budget)
        rows.append([night.name, len(docs), *(f"{size:,}" for size in sizes)])
    return show.table(
        ["night", "documents", "characters in all documents", "characters in the longest log", "budget"], rows
    )


def samples() -> show.Block:
    """Return a task or a part of a log from each night that needs a closer look."""
    tasks = {night.name: night.tasks for night in draw(chosen_seed())}
    with_clue = [task.text for task in tasks["clues-1"] if not task.text[-2].isdigit()]
    examples = {
        "clues-2": next(task for task in tasks["clues-2"] if "main.py" not in task.cause),
        "endings-1": max(tasks["endings-1"], key=lambda task: len(task.log)),
        "buried-1": next(task for task in tasks["buried-1"] if task.cause.startswith("ERROR")),
        "quiet-1": tasks["quiet-1"][0],
    }
    blocks = [show.text("\n".join(with_clue[:4]), "clues-1: four tasks")]
    for name, task in examples.items():
        lines = task.log.splitlines()
        start = max(0, lines.index(task.cause) - 5)
        shown = [
            line if len(line) < 100 else f"{line[:50]}... [this line has {len(line):,} characters]"
            for line in lines[start : start + 9]
        ]
        title = f"{name}: lines {start + 1} to {start + len(shown)} of a log of {len(lines)}"
        blocks.append(show.text("\n".join(shown), title, mark=re.escape(task.cause)))
    return show.stack(*blocks)


def requests(choose_context: ChooseContext, name: str, title: str = "") -> show.Block:
    """Draw each request of one night as a bar, split into its cached start and its new text."""
    night = find_scenario(draw(chosen_seed()), name, "This challenge")
    try:
        turns = run_night(night, choose_context)
    except NotImplementedError:
        return show.notice(HOLLOW)
    played = judge(night, turns)
    alt = f"{title or name}: one bar for each request, split into cached and new characters."
    with figures.figure(alt) as drawing:
        axes, numbers = drawing.axes, range(1, len(turns) + 1)
        cached = [turn.cached for turn in turns]
        axes.bar(numbers, cached, color=figures.INFO, label="cached")
        axes.bar(numbers, [turn.new for turn in turns], bottom=cached, color=figures.WARN, label="new")
        tallest = max(ALWAYS_FINE, *(len(turn.context) for turn in turns))
        for label, outcomes, marker, colour in (
            ("the model asked", [Outcome.ASKED], "o", figures.MUTED),
            ("the task failed", [Outcome.DISTRACTED, Outcome.STRANDED], "X", figures.BAD),
        ):
            if marked := [number for number in numbers if turns[number - 1].reply.outcome in outcomes]:
                heights = [len(turns[number - 1].context) + tallest / 25 for number in marked]
                axes.plot(marked, heights, marker, color=colour, markersize=5, label=label)
        axes.set(xlabel="request", ylabel="characters", xlim=(0, len(turns) + 1), ylim=(0, tallest * 1.1))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
        drawing.figure.suptitle(title, x=0, ha="left", fontsize=11, fontweight="bold")
    solved, bill = played.counts["tasks solved"], played.counts["bill"]
    words = (
        f"{'Won' if played.won else 'Lost'} `{name}`: {solved} of {len(night.tasks)} tasks solved in "
        f"{len(turns)} requests. The bill is {bill:,}, and the budget is {night.budget:,}."
    )
    return show.stack(drawing.block, show.notice(words, "good" if played.won else "bad"))


def send_or_point(lab: Companion) -> Any:
    """Return a widget that compares sending the documents with sending their paths."""

    def view(documents: str, night: str) -> show.Block:
        def choose_context(request: Request, memory: dict[str, Any]) -> str:
            sent = request.docs.values() if documents == "send them all" else ["@read PATH", *request.docs]
            task = [request.task, request.log, *request.fetched.values()]
            return "\n".join([request.rules, *sent, *task, request.status])

        return requests(choose_context, night)

    return lab.explore(
        view,
        documents=widgets.choice("documents", ["send them all", "send their paths"]),
        night=widgets.choice("night", ["handbook-1", "small-1", "library-1"]),
    )


def bills(choose_context: ChooseContext) -> show.Block:
    """Draw each night's bill in its three parts, as a share of the night's budget."""
    drawn = draw(chosen_seed())
    try:
        played = [run_night(night, choose_context) for night in drawn]
    except NotImplementedError:
        return show.notice(HOLLOW)
    alt = "One bar for each night: the cost of replies, cached text and new text, as a share of its budget."
    with figures.figure(alt, height=4.6) as drawing:
        axes = drawing.axes
        for row, (night, turns) in enumerate(zip(drawn, played, strict=True)):
            left = 0.0
            for label, colour, cost in _parts(turns):
                share = cost / night.budget
                axes.barh(row, share, left=left, color=colour, label=None if row else label)
                left += share
        axes.axvline(1, color=figures.INK, linewidth=1.2, linestyle="--", label="budget")
        results = [judge(night, turns) for night, turns in zip(drawn, played, strict=True)]
        names = [
            f"{night.name}, {result.counts['tasks solved']} solved {'✓' if result.won else '✗'}"
            for night, result in zip(drawn, results, strict=True)
        ]
        axes.set_yticks(range(len(drawn)), names, fontsize=9)
        axes.set(xlabel="share of the budget (shown up to 200%)", xlim=(0, 2), ylim=(len(drawn) - 0.4, -0.6))
        axes.xaxis.set_major_formatter("{x:.0%}")
        axes.grid(False)
        axes.legend(loc="lower center", bbox_to_anchor=(0.45, 1), ncols=4)
    return drawing.block


def _parts(turns: list[Turn]) -> list[tuple[str, str, int]]:
    return [
        ("replies", figures.MUTED, REPLY * len(turns)),
        ("cached text", figures.INFO, sum(turn.cached // CACHE_DISCOUNT for turn in turns)),
        ("new text", figures.WARN, sum(turn.new for turn in turns)),
    ]
