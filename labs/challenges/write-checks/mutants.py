"""Designs that come to mind first."""

from grader.mutating import design

MUTANTS = [
    design(
        __file__,
        "exact-output",
        "Compares the output on three inputs with the expected text.",
        caught_by="other-behaviour",
    ),
    design(
        __file__,
        "random-inputs",
        "Tests on thirty random trips that the payments are fair.",
        caught_by="coincidences",
    ),
    design(
        __file__,
        "search-the-text",
        "Tries one trip, and searches the text of settle for forbidden words.",
        caught_by="other-layout",
    ),
]
