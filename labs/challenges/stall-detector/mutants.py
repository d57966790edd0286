"""The designs that first come to mind."""

from grader.mutating import design

MUTANTS = [
    design(
        __file__,
        "same-failure",
        "Stops when the same tests fail four times in a row, or it handles only files that it knows.",
        caught_by="circles",
    ),
    design(
        __file__,
        "fewest-failures",
        "Stops after ten steps with no new file read and no new lowest count of failures.",
        caught_by="setbacks",
    ),
    design(
        __file__,
        "anything-new",
        "Stops after ten steps with no new output, leaving out numbers and ids.",
        caught_by="numbers",
    ),
]
