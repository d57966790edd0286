# ANSWER CELL: running it saves it into your lab.
"""The checks that decide whether a program does what `harness.program.REQUEST` requires."""

from harness.program import Program


def review(program: Program) -> list[str]:
    """Return your complaints about a program that an agent wrote for the request.

    To accept the program, return an empty list.

    `program.run(text)` runs the program with `text` as its input. You may call it at most 40 times.
    `program.source` is the program's code, which is one Python file. The agent was careless or in a
    hurry, but it hides nothing on purpose.

    You are scored on rejecting broken programs and on accepting correct programs. A program is correct
    if it does everything that the request requires. The program may use any method. If the request
    does not mention a case, the program may do anything in that case.

    The agent sees only your complaints. If the program breaks the rule about `settle`, then one
    complaint, in English and of at most 400 characters, must tell the agent all of these:
      - where the rule is broken: the name of the function that reads or prints, or the line number;
      - which forbidden thing the code uses there;
      - what to do about it.
    """
    raise NotImplementedError("Challenge write-checks exercise: write review")
