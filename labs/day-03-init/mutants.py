"""Day 3's mutants: plausible mistakes in `start_shift`, each with the check that must catch it."""

import textwrap

from grader.mutating import Change, Mutant, first_of, replace, seam


def with_place(methods: str) -> Change:
    """Give the answer a workplace with these methods changed. They can use the real workplace as `place`."""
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
        "The service is started and tested, but the report does not say that it works.",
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
        "An exit code of 0 is treated as proof that the service works, so the service is never tried.",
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
        "The code tests `not exit_code`, so the None after a timeout counts as success.",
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
        "The notes are sliced like the log, so the report shows the oldest notes.",
        caught_by="notes",
        change=first_of(
            replace("[-RECENT:]", "[:RECENT]"), with_place("def notes(self):\n    return place.notes()[:3]")
        ),
    ),
    Mutant(
        "first-line-of-output",
        "The cause is the first line that init.sh printed, which rarely contains the error.",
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
        "The line that asks for a repair comes last, below the notes and the commits.",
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
        "The service is broken, but the report still has an old note that says the service is up.",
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
