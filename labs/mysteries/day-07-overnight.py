"""Day 7's mysteries are of any kind. Its own are errors of the model's server that are handled wrongly."""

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
    """Here `at` and `other` count steps: those before the trouble, and those before a harmless fault."""
    at = rng.randint(6, FEATURES)
    chosen = features(rng, FEATURES, {rng.randrange(5): rng.choice(WRONG_AT_FIRST)})
    return Plan(chosen, STEPS, STEPS, at, other=rng.randint(1, at - 2))


def server(run: Run, after_steps: int, answer: Callable[[float], ModelError | None]) -> None:
    """`answer` gets the seconds since the first call for the next step, and gives the error, if any."""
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
    harness="The harness has some of the week's mechanisms, and the log shows which. Features should be "
    "built in the order of the list. If there is a supervisor, it waits after a transient error and tries "
    "again, up to six times in a row, and a fatal error ends the night.",
    slots=HARNESS.without("init"),
    plan=plan,
    scene=busy_moment,
    any_kind=True,
    faults=(
        Fault(
            name="hopeless-retry",
            cause="A request that could never succeed was sent again and again.",
            repair="Sort the server's errors by their body as well as their status.",
            explanation="The account had no credit left. The server said so with status 429, like the "
            "harmless rate limit earlier in the night, and the harness looked only at the status. No repair "
            "of the harness can build the other features, since only a person can pay. But a sound harness "
            "stops at the first such answer, and does not report it as an outage that outlasted its retries.",
            circumstance=no_credit,
            plant=retry_every_429,
            mend=read_the_body,
        ),
        Fault(
            name="needless-stop",
            cause="An error that would have passed by itself was taken as final.",
            repair="Treat every status from 500 up as transient.",
            explanation="The server was overloaded for a few seconds, and said so with status 529. The "
            "harness had a list of statuses to retry, and that one was not on it, so one busy moment ended "
            "the night. Sort an error by asking whether the same request could succeed later. A list of "
            "the errors that you have met so far does not answer that.",
            circumstance=overload,
            plant=retry_known_statuses,
            mend=retry_every_5xx,
        ),
        Fault(
            name="wait-ignored",
            cause="The retries were used up before the trouble was due to end.",
            repair="Hand the supervisor any length of time that the server names.",
            explanation="The server said when it would answer again, and that number was lost on the way to "
            "the supervisor. Its own waits add up to about two minutes, so it gave up with three minutes "
            "still to go, and hours of the night unused. The error was rightly classed as transient. "
            "Backing off is for when you do not know how long to wait.",
            circumstance=long_rate_limit,
            plant=lose_the_wait,
            mend=pass_on_the_wait,
        ),
    ),
)
