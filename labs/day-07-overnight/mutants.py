"""Day 7's mutants: plausible mistakes in `supervise`, each with the check that must catch it."""

import textwrap

from grader.mutating import Change, Mutant, first_of, replace, seam


def with_night(methods: str) -> Change:
    """Return a change that gives the answer a night in which these methods are replaced."""
    return seam(
        "def supervise(night, backoff):\n"
        "    from harness.core.types import FatalError, Outcome, Stop, TransientError\n\n"
        "    class Changed:\n"
        f"{textwrap.indent(textwrap.dedent(methods).strip(), ' ' * 8)}\n\n"
        "        def __getattr__(self, name):\n"
        "            return getattr(night, name)\n\n"
        "    return unmutated(Changed(), backoff)"
    )


def with_backoff(change: str) -> Change:
    """Return a change that gives the answer a different `Backoff`."""
    return seam(
        f"""
        def supervise(night, backoff):
            from dataclasses import replace

            return unmutated(night, replace(backoff, {change}))
        """
    )


def when_work_raises(error: str, then: str) -> Change:
    return with_night(f"def work(self):\n    try:\n        night.work()\n    except {error}:\n        {then}")


MUTANTS = [
    Mutant(
        "no-retry",
        "A transient error ends the night, as a fatal error does.",
        caught_by="transient",
        change=first_of(
            replace("> backoff.retries", "> 0"),
            with_backoff("retries=0"),
        ),
    ),
    Mutant(
        "retries-a-bad-key",
        "The supervisor retries after a fatal error, as if the error were transient.",
        caught_by="fatal",
        change=when_work_raises("FatalError as error", "raise TransientError(str(error)) from error"),
    ),
    Mutant(
        "returning-means-done",
        "When the loop ends without an error, the supervisor assumes that the job is finished.",
        caught_by="windows-run-out",
        change=with_night("def work(self):\n    night.work()\n    raise Stop(Outcome.DONE)"),
    ),
    Mutant(
        "every-stop-is-done",
        "Every Stop counts as success, even after a stall.",
        caught_by="stop",
        change=when_work_raises("Stop", "raise Stop(Outcome.DONE) from None"),
    ),
    Mutant(
        "no-longest-wait",
        "The wait doubles without limit.",
        caught_by="doubling",
        change=with_backoff('longest=float("inf")'),
    ),
    Mutant(
        "ignores-retry-after",
        "The server says how long to wait, and the supervisor ignores it.",
        caught_by="retry-after",
        change=when_work_raises("TransientError as error", "raise TransientError(str(error)) from None"),
    ),
    Mutant(
        "one-retry-short",
        "The supervisor makes one retry too few.",
        caught_by="giving-up",
        change=first_of(
            replace("> backoff.retries", ">= backoff.retries"),
            with_backoff("retries=backoff.retries - 1"),
        ),
    ),
    Mutant(
        "count-never-resets",
        "Faults that are hours apart count as being in a row.",
        caught_by="progress",
        change=with_night("def steps(self):\n    return 0"),
    ),
    Mutant(
        "no-rollback-at-the-start",
        "There is no rollback before the first attempt, so a resumed night keeps unfinished edits.",
        caught_by="roll-back",
        change=with_night(
            """
            attempted = False

            def work(self):
                self.attempted = True
                night.work()

            def is_dirty(self):
                return self.attempted and night.is_dirty()
            """
        ),
    ),
    Mutant(
        "always-rolls-back",
        "Every attempt starts with a rollback, even when the work directory is clean.",
        caught_by="no-other-roll-back",
        change=with_night("def is_dirty(self):\n    return True"),
    ),
    Mutant(
        "sleeps-past-morning",
        "The supervisor starts a wait that is longer than the rest of the night.",
        caught_by="no-time-to-wait",
        change=with_night(
            'def seconds_left(self):\n    return float("inf") if night.seconds_left() > 0 else 0'
        ),
    ),
    Mutant(
        "catches-everything",
        "A bug in the harness is reported as the outcome `crashed`, and its traceback is lost.",
        caught_by="other-errors",
        change=seam(
            """
            def supervise(night, backoff):
                from harness.core.types import Outcome

                try:
                    return unmutated(night, backoff)
                except Exception:
                    return Outcome.CRASHED
            """
        ),
    ),
]
