"""Day 5's mutants: plausible mistakes in `run_gate`."""

import textwrap

from grader.mutating import Change, Mutant, first_of, replace, seam


def with_service(methods: str) -> Change:
    """A seam that hands the answer a service on which these methods are changed."""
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
        "Only the new feature is checked, and those already green are taken on trust.",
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
        "A service that starts is taken to work, and no feature is tried.",
        caught_by="failure",
        change=with_service("def check(self, feature):\n    pass"),
    ),
    Mutant(
        "vague-reason",
        "A failure says that the feature failed, and not how.",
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
        "A check that could not run is skipped, and the rest make a pass.",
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
        "The first check that cannot run ends the gate, and hides a real failure behind it.",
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
        "A machine that cannot start the service is reported as a fault in the code.",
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
        "The log is read once the service has stopped, when it is gone.",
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
        "The service is stopped after a pass only, so each failure leaves a server behind.",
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
        "A bug in the harness is reported to the model as a fault in its code.",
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
