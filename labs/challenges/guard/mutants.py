"""The designs that first come to mind."""

from grader.mutating import design

MUTANTS = [
    design(
        __file__,
        "every-path",
        "Takes every word for a path, and refuses if one leads out.",
        caught_by="programs",
    ),
    design(
        __file__,
        "first-word",
        "Knows which arguments each program changes, and nothing about the shell.",
        caught_by="folders",
    ),
    design(
        __file__,
        "just-say-no",
        "Follows programs and redirections, and says only that the line is not allowed.",
        caught_by="telling",
    ),
]
