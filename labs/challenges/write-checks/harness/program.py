"""The request, and a program that claims to meet it."""

import io
import sys
from dataclasses import dataclass

REQUEST = """\
We need a little script for settling up after our trips. I feed it what everybody paid, a name and an
amount on each line, and it tells us who pays whom, so that in the end we have all spent the same, as
nearly as whole cents allow. I put in a line for every receipt, from a coffee at 2.5 to the house at
2400.00, with blank lines between the days. Whoever paid for nothing gets a line with 0. I type fast, so
Mary Ann is sometimes mary ann.

Print each payment on a line of its own, just as in the example. I don't mind about capitals, or what else
it prints, or who pays whom. But nobody should be told to pay 0.00, or have to both pay and be paid.

If a line makes no sense, don't guess and don't print any payments. Fail, and tell me the line's number,
so that I can jump to it in my editor.

One day this will be a web page. So do the sums in a function called `settle`, and leave the reading and
printing to `main`: no `print`, `input`, `open`, `sys.stdin`, `sys.stdout` or `sys.stderr` in `settle`, or
in any function that it uses.
"""

EXAMPLE_INPUT = "Ana 60.00\nBo 20.00\nCy 10.00\n"
EXAMPLE_OUTPUT = "Bo pays Ana 10.00\nCy pays Ana 20.00\n"

MAX_RUNS = 40


class TooManyRuns(BaseException):
    """Ends checks that would be too slow to run after every step."""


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
        """Run it as a script, with `text` as its standard input. If it crashes, the status is 1."""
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
