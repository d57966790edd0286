"""Designs that come to mind first."""

from grader.mutating import design

MUTANTS = [
    design(
        __file__,
        "quick-start",
        "Runs each call and appends its result, and expects nothing to go wrong.",
        caught_by="tool-errors",
    ),
    design(
        __file__,
        "catch-errors",
        "Sends every error back as the call's result, and never looks at the finish reason.",
        caught_by="cut-off",
    ),
    design(
        __file__,
        "last-messages",
        "Also cuts results to 2,000 characters in silence, and sends only the last 16 messages.",
        caught_by="large-results",
    ),
]
