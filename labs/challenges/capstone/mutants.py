"""The designs that first come to mind."""

from grader.mutating import design

MUTANTS = [
    design(
        __file__,
        "trusting",
        "Gives the model one feature at a time, and commits when the model says that it is done.",
        caught_by="early-victory",
    ),
    design(
        __file__,
        "own-check",
        "Runs the feature's own check and shows the failure, all in one conversation that only grows.",
        caught_by="regression",
    ),
    design(
        __file__,
        "asks-nicely",
        "Runs every check and rolls back, but leaves the rules to the prompt and retries every error.",
        caught_by="planted",
    ),
]
