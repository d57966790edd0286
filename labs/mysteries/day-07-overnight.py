"""Day 7's mysteries: the harness handles a server's error wrongly. Any other day's fault may occur too."""

import re
from collections.abc import Callable
from random import Random

from course.mystery.cases import Case, Fault, Plan
from course.mystery.changes import WRONG_AT_FIRST, features, on_error
from nightrun.core.types import FatalError, ModelError, TransientError
from nightrun.loop.run import Run
from nightrun.night import HARNESS

FEATURES = 8
STEPS = 12
BLOCKED = 300  # seconds: longer than all of the supervisor's own waits together


def plan(rng: Random) -> Plan:
    """Plan a night with the real problem after `at` steps, and a harmless error after `other` steps."""
    at = rng.randint(6, FEATURES)
    chosen = features(rng, FEATURES, {rng.randrange(5): rng.choice(WRONG_AT_FIRST)})
    return Plan(chosen, STEPS, STEPS, at, other=rng.randint(1, at - 2))


def server(run: Run, after_steps: int, answer: Callable[[float], ModelError | None]) -> None:
    """Make the calls to the model fail after `after_steps` steps.

    `answer` receives the seconds since the first of those calls, and returns the error to raise, or None.
    """
    inner = run.model
    calls: list[float] = []

    def ask(context: str) -> str:
        if run.state.steps == after_steps:
            calls.append(run.now())
            if error := answer(calls[-1] - calls[0]):
                raise error
        return inner(context)

    run.model = ask


def busy_moment(run: Run, plan: Plan) -> None:
    error = TransientError("HTTP 429: rate_limit_exceeded. Too many requests.")
    server(run, plan.other, lambda seconds: error if seconds < 5 else None)


def no_credit(run: Run, plan: Plan) -> None:
    error = FatalError("HTTP 429: insufficient_quota. This account has used all that its plan allows.")
    server(run, plan.at, lambda seconds: error)


def retry_every_429(run: Run, plan: Plan) -> None:
    on_error(run, lambda error: TransientError(str(error)) if "HTTP 429" in str(error) else error)


def read_the_body(run: Run, plan: Plan) -> None:
    on_error(run, lambda error: FatalError(str(error)) if "insufficient_quota" in str(error) else error)


def overload(run: Run, plan: Plan) -> None:
    error = TransientError("HTTP 529: overloaded_error. The service has no capacity for this request.")
    server(run, plan.at, lambda seconds: error if seconds < 5 else None)


def retry_known_statuses(run: Run, plan: Plan) -> None:
    on_error(
        run, lambda error: error if re.match("HTTP (429|50[0234])", str(error)) else FatalError(str(error))
    )


def retry_every_5xx(run: Run, plan: Plan) -> None:
    on_error(run, lambda error: TransientError(str(error)) if "HTTP 5" in str(error) else error)


def long_rate_limit(run: Run, plan: Plan) -> None:
    def answer(seconds: float) -> ModelError | None:
        left = BLOCKED - seconds
        message = f"HTTP 429: rate_limit_exceeded. The allowance of tokens is renewed in {left:g} s."
        return TransientError(message, retry_after=left) if left > 0 else None

    server(run, plan.at, answer)


def lose_the_wait(run: Run, plan: Plan) -> None:
    on_error(run, lambda error: type(error)(str(error)))


def pass_on_the_wait(run: Run, plan: Plan) -> None:
    def sort(error: ModelError) -> ModelError:
        named = re.search(r"in (\d+) s", str(error))
        return TransientError(str(error), retry_after=float(named[1])) if named else error

    on_error(run, sort)


CASE = Case(
    harness="This night's harness has some of the week's mechanisms, and the log shows which ones. The "
    "model should build the features in the order of the list. If there is a supervisor, it waits after a "
    "transient error and tries again, up to six times in a row. A fatal error ends the night.",
    slots=HARNESS.without("init"),
    plan=plan,
    setup=busy_moment,
    any_kind=True,
    faults=(
        Fault(
            name="hopeless-retry",
            cause="A request that could never succeed was sent again and again.",
            repair="Classify each error by the body of the response as well as by its status.",
            explanation="The account had no credit left. The server reported this with status 429, the same "
            "status as the harmless rate limit earlier in the night. The harness looked only at the status, "
            "so it retried. Even a correct harness cannot build the remaining features until a human pays. "
            "But a correct harness stops at the first error about credit, and reports the real cause. This "
            "harness used up its retries and reported an outage.",
            trigger=no_credit,
            inject=retry_every_429,
            fix=read_the_body,
        ),
        Fault(
            name="needless-stop",
            cause="A temporary error was treated as fatal.",
            repair="Treat every status of 500 or higher as transient.",
            explanation="The server was overloaded for a few seconds, and reported this with status 529. "
            "The harness had a list of statuses to retry, and 529 was not in that list. So a short overload "
            "ended the night. To classify an error, ask whether the same request could succeed later. A "
            "list of the errors that you have seen so far will not include every transient error.",
            trigger=overload,
            inject=retry_known_statuses,
            fix=retry_every_5xx,
        ),
        Fault(
            name="wait-ignored",
            cause="The supervisor used up its retries before the server was ready again.",
            repair="When the server says how long to wait, pass that time to the supervisor.",
            explanation="The harness correctly classified the error as transient. The server also said when "
            "it would answer again, but the supervisor never received that time. The server needed five "
            "minutes, and the supervisor's own waits add up to about two. So the supervisor stopped three "
            "minutes too early, although hours of the night were left. Rely on your own waits only when "
            "the server does not say how long to wait.",
            trigger=long_rate_limit,
            inject=lose_the_wait,
            fix=pass_on_the_wait,
        ),
    ),
)
