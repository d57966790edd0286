"""Designs that come to mind first."""

from grader.mutating import design

MUTANTS = [
    design(
        __file__,
        "atomic-write",
        "Writes a draft, syncs it and renames it, as on Day 2.",
        caught_by="never-lost",
    ),
    design(__file__, "no-sync", "Writes a draft and renames it, and syncs nothing.", caught_by="power-cut"),
    design(
        __file__,
        "backup",
        "Keeps the previous file, and loads it if the newest cannot be read.",
        caught_by="damage",
    ),
    design(
        __file__,
        "append-only",
        "Appends each state as a line, and loads the last line that parses.",
        caught_by="second-crash",
    ),
]
