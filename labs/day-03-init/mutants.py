"""Day 3's mutants: plausible mistakes in `start_shift`, each with the check that must catch it."""

import textwrap

from grader.mutating import Change, Mutant, first_of, replace, seam


def with_place(methods: str) -> Change:
    """Give the answer a workplace with these methods changed. They reach the real one as `place`."""
    return seam(
        "def start_shift(place):\n"
        "    class Changed:\n"
        "        def __getattr__(self, name):\n"
        "            return getattr(place, name)\n\n"
        f"{textwrap.indent(textwrap.dedent(methods).strip(), ' ' * 8)}\n\n"
        "    return unmutated(Changed())"
    )


MUTANTS = [
    Mutant(
        "silent-success",
        "The service is started and tested, but the report leaves the good news out.",
        caught_by="up",
        change=seam(
            """
            def start_shift(place):
                lines = unmutated(place).split("\\n")
                return "\\n".join(line for line in lines if not line.startswith("Smoke test:"))
            """
        ),
    ),
    Mutant(
        "trusts-init",
        "An exit code of 0 is taken as proof, and the service is never tried.",
        caught_by="smoke-fails",
        change=with_place(
            """
            def smoke_test(self):
                from harness.core.types import Verdict, VerifyResult

                return VerifyResult(Verdict.PASSED)
            """
        ),
    ),
    Mutant(
        "unverified-is-up",
        "A smoke test that could not run counts as a pass.",
        caught_by="not-verified",
        change=first_of(
            replace("is Verdict.PASSED", "is not Verdict.FAILED"),
            replace("== Verdict.PASSED", "!= Verdict.FAILED"),
            replace("is not Verdict.PASSED", "is Verdict.FAILED"),
        ),
    ),
    Mutant(
        "timeout-is-success",
        "The exit code is tested for truth, so the None of a time-out passes for 0.",
        caught_by="timeout",
        change=first_of(
            replace("if started.exit_code == 0:", "if not started.exit_code:"),
            with_place(
                """
                def run_init(self):
                    started = place.run_init()
                    return type(started)(started.exit_code or 0, started.output)
                """
            ),
        ),
    ),
    Mutant(
        "oldest-notes",
        "The notes are sliced like the log, so the report gives the oldest.",
        caught_by="notes",
        change=first_of(
            replace("[-RECENT:]", "[:RECENT]"), with_place("def notes(self):\n    return place.notes()[:3]")
        ),
    ),
    Mutant(
        "first-line-of-output",
        "The cause is the first line that init.sh printed, which seldom names the fault.",
        caught_by="init-fails",
        change=first_of(
            replace(".splitlines()[-1]", ".splitlines()[0]"),
            with_place(
                """
                def run_init(self):
                    started = place.run_init()
                    return type(started)(started.exit_code, started.output.partition("\\n")[0])
                """
            ),
        ),
    ),
    Mutant(
        "repair-buried",
        "The call for a repair comes last, under the history.",
        caught_by="smoke-fails",
        change=seam(
            """
            def start_shift(place):
                first, *rest = unmutated(place).split("\\n")
                return "\\n".join([*rest, first] if first.startswith("Repair") else [first, *rest])
            """
        ),
    ),
    Mutant(
        "stale-proof",
        "An old note that says the service is up stays in the report of a broken one.",
        caught_by="no-false-proof",
        change=replace('.replace(SERVICE_UP, "...")', ""),
    ),
    Mutant(
        "init-twice",
        "init.sh is run once for its exit code and again for its output.",
        caught_by="calls",
        change=with_place("def run_init(self):\n    place.run_init()\n    return place.run_init()"),
    ),
]
