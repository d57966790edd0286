"""Day 2's mutants: plausible mistakes in `rebuild_context`, each with the check that must catch it."""

import textwrap

from grader.mutating import Change, Mutant, first_of, replace, seam


def around(body: str) -> Change:
    """Return a change that replaces the answer with `body`. The body can call the answer as `unmutated`."""
    indented = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return seam(f"def rebuild_context(home, budget):\n{indented}")


MUTANTS = [
    Mutant(
        "remembered-opening",
        "The opening is built once, and later calls return the cached copy.",
        caught_by="reads-again",
        change=seam(
            """
            import functools


            @functools.cache
            def rebuild_context(home, budget):
                return unmutated(home, budget)
            """
        ),
    ),
    Mutant(
        "finished-still-listed",
        "A finished feature is also listed as work to do.",
        caught_by="features",
        change=replace(" if not feature.passes", ""),
    ),
    Mutant(
        "oldest-reason",
        "The opening shows the oldest reason for a failure, although that problem may already be fixed.",
        caught_by="failures",
        change=replace("[-1]", "[0]"),
    ),
    Mutant(
        "equal-failures-merged",
        "Two features that fail for the same reason get only one line instead of two.",
        caught_by="failures",
        change=replace(
            "reasons[-1] for reasons in state.failures.values()",
            "dict.fromkeys(reasons[-1] for reasons in state.failures.values())",
        ),
    ),
    Mutant(
        "oldest-notes-first",
        "The notes are not reversed, so a cut removes the newest notes.",
        caught_by="notes",
        change=first_of(
            replace("reversed(read_notes(work))", "read_notes(work)"),
            replace("read_notes(work)", "read_notes(work)[::-1]"),
        ),
    ),
    Mutant(
        "notice-not-counted",
        "The lines fill the budget, so the notice makes the opening too long.",
        caught_by="budget",
        change=first_of(
            replace("budget - len(CUT_NOTICE)", "budget"),
            around('return unmutated(home, budget + len("[the rest is on disk]"))'),
        ),
    ),
    Mutant(
        "cut-mid-line",
        "The text is sliced at the budget, even in the middle of a rule.",
        caught_by="cut",
        change=around("return unmutated(home, 10**9)[:budget]"),
    ),
    Mutant(
        "keeps-the-end",
        "The cut removes the start of the text instead of the end, so the task is lost first.",
        caught_by="budget",
        change=around("return unmutated(home, 10**9)[-budget:]"),
    ),
    Mutant(
        "exact-fit-is-cut",
        "An opening of exactly the budget's size is treated as too long.",
        caught_by="exact-fit",
        change=first_of(
            replace("len(text) <= budget", "len(text) < budget"),
            around(
                """
                text = unmutated(home, budget)
                return unmutated(home, budget - 1) if len(text) == budget else text
                """
            ),
        ),
    ),
    Mutant(
        "task-dropped",
        "When the task does not fit, the window opens without it.",
        caught_by="too-small",
        change=around(
            """
            try:
                return unmutated(home, budget)
            except ValueError:
                return "[the rest is on disk]"[:budget]
            """
        ),
    ),
    Mutant(
        "torn-is-fresh",
        "A state file that cannot be read is treated as if no work had been done.",
        caught_by="torn",
        change=around(
            """
            from harness.disk.state import StateError

            try:
                return unmutated(home, budget)
            except StateError:
                return "No progress yet."
            """
        ),
    ),
]
