"""Day 6's mutants: plausible mistakes in `compact`, each with the check that must catch it."""

import textwrap

from grader.mutating import Change, Mutant, first_of, replace, seam


def around(body: str) -> Change:
    """Return a change that replaces `compact` with this body. The body calls the answer as `unmutated`."""
    indented = textwrap.indent(textwrap.dedent(body).strip(), " " * 4)
    return seam(f"def compact(opening, transcript, budget, archive):\n{indented}")


def archiving(arguments: str) -> Change:
    """Return a change that makes the answer pass these arguments to `archive.save`."""
    return around(
        f"""
        class Changed:
            def save(self, text, cut):
                return archive.save({arguments})

        return unmutated(opening, transcript, budget, Changed())
        """
    )


MUTANTS = [
    Mutant(
        "rules-dropped",
        "The compaction removes the rules, because the model has already read them.",
        caught_by="rules",
        change=around(
            """
            shorter, recent = unmutated(opening, transcript, budget, archive)
            if (shorter, recent) != (opening, transcript):
                shorter = "\\n".join(line for line in shorter.split("\\n") if not line.startswith("RULE:"))
            return shorter, recent
            """
        ),
    ),
    Mutant(
        "rules-not-pinned",
        "The rules are not pinned. They are kept only until the cuts reach the top of the opening.",
        caught_by="rules",
        change=replace("{0, *rules, *started[-1:]}", "{0, *started[-1:]}"),
    ),
    Mutant(
        "service-forgotten",
        "The line which shows that the service started is not pinned.",
        caught_by="other-pins",
        change=first_of(
            replace(", *started[-1:]}", "}"),
            around(
                """
                shorter, recent = unmutated(opening, transcript, budget, archive)
                if (shorter, recent) != (opening, transcript):
                    shorter = shorter.replace("the service is up", "")
                return shorter, recent
                """
            ),
        ),
    ),
    Mutant(
        "recent-sign-takes-the-pin",
        "If a recent entry contains SERVICE_UP, the SERVICE_UP line in the opening is not pinned.",
        caught_by="other-pins",
        change=replace("*started[-1:]}", '*([] if SERVICE_UP in "".join(recent) else started[-1:])}'),
    ),
    Mutant(
        "hearsay-pinned",
        "Any line that starts with RULE is pinned, even a line that a tool printed.",
        caught_by="hearsay",
        change=around(
            """
            if len("\\n".join([opening, *transcript])) > budget:
                opening, transcript = "\\n".join([opening, *transcript[:-5]]), transcript[-5:]
            return unmutated(opening, transcript, budget, archive)
            """
        ),
    ),
    Mutant(
        "newest-entry-only",
        "Only the newest entry is kept, so the failure before it is lost.",
        caught_by="recent",
        change=around(
            """
            shorter, recent = unmutated(opening, transcript, budget, archive)
            return shorter, recent if recent == transcript else recent[-1:]
            """
        ),
    ),
    Mutant(
        "entries-not-counted",
        "Only the size of the opening is compared with the budget.",
        caught_by="budget",
        change=around(
            """
            size = len("\\n".join([opening, *transcript]))
            if size > budget:
                budget = min(budget + len("".join(transcript[-5:])), size - 1)
            return unmutated(opening, transcript, budget, archive)
            """
        ),
    ),
    Mutant(
        "marks-not-spared",
        "Lines that end with DONE are cut as early as any other line.",
        caught_by="order",
        change=replace("(not lines[i].endswith(DONE), i)", "i"),
    ),
    Mutant(
        "one-cut-too-many",
        "A result whose size equals the budget is treated as too long.",
        caught_by="no-more-than-needed",
        change=around(
            """
            if len("\\n".join([opening, *transcript])) > budget:
                try:
                    return unmutated(opening, transcript, budget - 1, archive)
                except ValueError:
                    pass
            return unmutated(opening, transcript, budget, archive)
            """
        ),
    ),
    Mutant(
        "archive-of-the-cuts",
        "The archive gets only the lines that were cut, so nobody can see where they were.",
        caught_by="archive",
        change=archiving('"\\n".join(cut), cut'),
    ),
    Mutant(
        "cuts-backwards",
        "The cut lines are recorded from the last to the first.",
        caught_by="record",
        change=archiving("text, cut[::-1]"),
    ),
    Mutant(
        "silent-overflow",
        "When the budget cannot be met, the context is returned unchanged, with no error.",
        caught_by="impossible",
        change=around(
            """
            try:
                return unmutated(opening, transcript, budget, archive)
            except ValueError:
                return opening, transcript
            """
        ),
    ),
    Mutant(
        "cut-in-place",
        "The older entries are deleted from the caller's own list.",
        caught_by="no-side-effect",
        change=around(
            """
            shorter, transcript[:] = unmutated(opening, list(transcript), budget, archive)
            return shorter, transcript
            """
        ),
    ),
]
