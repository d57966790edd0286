"""Detects from a test runner's output that it ran no tests. Most runners still exit with 0 in that case.

It knows the summaries of unittest, pytest, `node --test`, Jest, Vitest, Mocha, Playwright, Cargo and Go. It
can only withhold a pass, and it does so only if nothing in the output says that a test passed.
"""

import re

_PREPARES = re.compile(r"((cd|export|set|source|\.) .*)?")
_UNITTEST = re.compile(r"^Ran (\d+) tests? in \S+\s+OK(?: \(skipped=(\d+))?", re.MULTILINE)
_NONE_RAN = re.compile(
    r"""
    ^[= ]*\d+[ ]skipped\b.*[ ]in[ ][\d.]+s           # pytest
    | ^[=\s]*s+[ ]+\[100%\]$                         # pytest -qq
    | ^(\#|\N{INFORMATION SOURCE})[ ]pass[ ]0$       # node --test
    | ^[ ]*Tests:?[ ]+\d+[ ](skipped|todo)\b         # Jest and Vitest
    | ^No[ ]test(s|[ ]files)[ ]found,[ ]exiting      # the same, with --passWithNoTests
    | ^[ ]*0[ ]passing[ ]\(                          # Mocha
    | ^[ ]{2}\d+[ ]skipped$                          # Playwright
    | ^test[ ]result:[ ]ok\.[ ]0[ ]passed            # Cargo
    | \[no[ ]test(s[ ]to[ ]run|[ ]files)\]$          # Go
    """,
    re.MULTILINE | re.VERBOSE,
)
_ONE_PASSED = re.compile(
    r"""
    ^(?![ ]*Test[ ](Files|Suites)).*\b[1-9]\d*[ ]pass(ed|ing)\b
    | ^(\#|\N{INFORMATION SOURCE})[ ]pass[ ][1-9]    # node --test
    | ^ok[ ]+\t(?!.*\[no[ ]tests[ ]to[ ]run\])       # Go
    | ^[sx]*\.[.sx]*([ ]+\[[ \d]+%\])?$              # a dot for each test that passed
    | [ ]\.\.\.[ ]ok$                                # unittest -v
    """,
    re.MULTILINE | re.VERBOSE,
)


def ran_no_test(command: str, output: str) -> bool:
    """Return whether a command's output says that every test was skipped, or that no test was found.

    A check such as `cargo test && sh try.sh` may prove something with no test, so it never counts.
    """
    parts = [part for part in re.split(r"&&|[;\n]", command) if not _PREPARES.fullmatch(part.strip())]
    if len(parts) > 1:
        return False
    tests_left = [int(ran) - int(skipped or 0) for ran, skipped in _UNITTEST.findall(output)]
    if not tests_left and not _NONE_RAN.search(output):
        return False
    return all(count <= 0 for count in tests_left) and not _ONE_PASSED.search(output)
