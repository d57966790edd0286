# ANSWER CELL: running it saves it into your lab.
"""The checks that decide whether a program does what `harness.program.REQUEST` asks."""

from harness.program import Program


def review(program: Program) -> list[str]:
    """Your complaints about a program that an agent wrote for the request. An empty list accepts it.

    `program.run(text)` runs it on an input, at most 40 times. `program.source` is its code, one Python
    file. The agent was careless or in a hurry, but it hides nothing on purpose.

    You are scored on broken programs rejected and right ones accepted. A program is right if it does all
    that the request asks, however it does so, and whatever it does where the request is silent.

    The agent sees only your complaints. If it broke the rule about `settle`, one complaint of at most
    400 characters must tell it where (the calling function or the line), what it used there, and what to do.
    """
    raise NotImplementedError("Challenge write-checks exercise: write review")
