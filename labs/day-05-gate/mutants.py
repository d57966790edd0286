"""Day 5's mutants: plausible mistakes in `run_gate`."""

import textwrap

from grader.mutating import Change, Mutant, first_of, replace, seam


def with_service(methods: str) -> Change:
    """Return a change that gives the answer a service in which these methods are replaced."""
    return seam(
        "def run_gate(service, feature, green):\n"
        "    from harness.core import types\n\n"
        "    class Changed:\n"
        f"{textwrap.indent(textwrap.dedent(methods).strip(), ' ' * 8)}\n\n"
        "        def __getattr__(self, name):\n"
        "            return getattr(service, name)\n\n"
        "    return unmutated(Changed(), feature, green)"
    )


MUTANTS = [
    Mutant(
        "no-regression",
        "The gate checks only the new feature, and assumes that the green features still work.",
        caught_by="regression",
        change=first_of(
            replace("for each in (feature, *green):", "for each in (feature,):"),
            seam(
                """
                def run_gate(service, feature, green):
                    return unmutated(service, feature, [])
                """
            ),
        ),
    ),
    Mutant(
        "starting-is-passing",
        "The gate assumes that a service works if it starts, and checks no feature.",
        caught_by="failure",
        change=with_service("def check(self, feature):\n    pass"),
    ),
    Mutant(
        "vague-reason",
        "The reason says that the feature failed, but does not say how.",
        caught_by="failure",
        change=first_of(
            replace('f"{name} failed: {error}"', 'f"{name} failed"'),
            with_service(
                """
                def check(self, feature):
                    try:
                        service.check(feature)
                    except types.CheckFailed:
                        raise types.CheckFailed("try again") from None
                """
            ),
        ),
    ),
    Mutant(
        "skipped-is-passed",
        "The gate skips a check that could not run, and passes the claim if the other checks pass.",
        caught_by="cannot-check",
        change=with_service(
            """
            def check(self, feature):
                try:
                    service.check(feature)
                except types.CannotCheck:
                    pass
            """
        ),
    ),
    Mutant(
        "gives-up-early",
        "The gate stops at the first check that cannot run, so it misses a later failure.",
        caught_by="failure-outranks",
        change=with_service(
            """
            given_up = False

            def check(self, feature):
                try:
                    if not self.given_up:
                        service.check(feature)
                except types.CannotCheck:
                    self.given_up = True
                    raise
            """
        ),
    ),
    Mutant(
        "blames-the-product",
        "When the machine cannot start the service, the gate reports a bug in the product.",
        caught_by="start",
        change=with_service(
            """
            def start(self):
                try:
                    service.start()
                except types.CannotCheck as error:
                    raise types.CheckFailed(str(error)) from None
            """
        ),
    ),
    Mutant(
        "log-read-too-late",
        "The gate reads the log after the service has stopped, when the log is empty.",
        caught_by="log-tail",
        change=seam(
            """
            def run_gate(service, feature, green):
                from dataclasses import replace

                return replace(unmutated(service, feature, green), log_tail=service.log_tail())
            """
        ),
    ),
    Mutant(
        "left-running",
        "The gate stops the service only after a pass, so each failure leaves a server running.",
        caught_by="stop",
        change=with_service(
            """
            passing = True

            def check(self, feature):
                so_far, self.passing = self.passing, False
                service.check(feature)
                self.passing = so_far

            def stop(self):
                if self.passing:
                    service.stop()
            """
        ),
    ),
    Mutant(
        "catches-everything",
        "The gate catches a bug in the harness, and tells the model that the product failed.",
        caught_by="other-errors",
        change=with_service(
            """
            def check(self, feature):
                try:
                    service.check(feature)
                except types.CannotCheck:
                    raise
                except Exception as error:
                    raise types.CheckFailed(str(error)) from None
            """
        ),
    ),
]
