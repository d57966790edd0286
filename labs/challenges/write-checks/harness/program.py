"""The request, and the class that runs a program which was written for the request."""

import io
import sys
from dataclasses import dataclass

REQUEST = """\
We need a small script for sharing the costs after our trips. I give it what everybody paid, with a name
and an amount on each line. It tells us who pays whom, so that in the end we have all spent the same, as
exactly as whole cents allow. I type a line for every receipt, from a coffee for 2.5 to the house for
2400.00, with blank lines between the days. A person who paid nothing gets a line with 0. I type fast, so
Mary Ann is sometimes mary ann.

Print each payment on its own line, exactly as in the example. I don't care about capital letters, or what
else it prints, or who pays whom. But nobody should be told to pay 0.00, and nobody should have to both pay
and receive money.

If a line makes no sense, don't guess and don't print any payments. Fail, and tell me the line's number,
so that I can go to that line in my editor.

One day this will be a web page. So do the calculation in a function called `settle`, and let `main` do the
reading and printing. Don't use `print`, `input`, `open`, `sys.stdin`, `sys.stdout` or `sys.stderr` in
`settle`, or in any function that `settle` uses.
"""

EXAMPLE_INPUT = "Ana 60.00\nBo 20.00\nCy 10.00\n"
EXAMPLE_OUTPUT = "Bo pays Ana 10.00\nCy pays Ana 20.00\n"

MAX_RUNS = 40


class TooManyRuns(BaseException):
    """Raised to stop checks that run a program too often. They would be too slow for every step."""


@dataclass(frozen=True)
class Result:
    status: int  # the exit status: 0 for success
    out: str  # standard output
    err: str  # standard error


class Program:
    """One Python file. `source` is its text."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.runs: list[tuple[str, Result]] = []
        self._code = compile(source, "settle.py", "exec")

    def run(self, text: str) -> Result:
        """Run the program as a script, with `text` as its standard input. If it crashes, the status is 1."""
        if len(self.runs) == MAX_RUNS:
            raise TooManyRuns
        streams = sys.stdin, sys.stdout, sys.stderr
        out, err, status = io.StringIO(), io.StringIO(), 0
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(text), out, err
        try:
            exec(self._code, {"__name__": "__main__"})
        except SystemExit as stop:
            status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
            err.write(f"{stop.code}\n" if isinstance(stop.code, str) else "")
        except Exception as error:
            status = 1
            err.write(f"Traceback (most recent call last):\n{type(error).__name__}: {error}\n")
        finally:
            sys.stdin, sys.stdout, sys.stderr = streams
        self.runs.append((text, Result(status, out.getvalue(), err.getvalue())))
        return self.runs[-1][1]
