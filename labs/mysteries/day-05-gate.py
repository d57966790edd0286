"""Day 5's mysteries: the gate gives a wrong verdict, or a right one that is of no use."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from course.mystery.cases import Case, Fault, Plan
from course.mystery.changes import WRONG_AT_FIRST, features, fill, passing, refit
from nightrun.core.target import BLUEPRINTS
from nightrun.core.types import CheckFailed, Feature, Verdict, VerifyResult
from nightrun.loop.run import Run
from nightrun.loop.transcript import clip
from nightrun.night import HARNESS

FEATURES = 6
STEPS = 10


def plan(rng: Random) -> Plan:
    """A flawed first draft is `at` one place. At the `other`, and just before it, the code is right."""
    at = rng.randint(1, FEATURES - 2)
    other = rng.choice([place for place in range(1, FEATURES) if place not in (at, at + 1)])
    return Plan(features(rng, FEATURES, {at: rng.choice(WRONG_AT_FIRST)}), STEPS + 1, STEPS, at, other)


def count_checks(run: Run, plan: Plan) -> None:
    """The reason for a pass says how many checks ran, as a test runner would."""
    inner_check, inner_gate = run.product.check, run.slots.gate
    ran: set[str] = set()

    def check(feature: Feature) -> None:
        ran.add(feature.id)
        inner_check(feature)

    def gate(run: Run, claim: str) -> VerifyResult:
        ran.clear()
        result = inner_gate(run, claim)
        counted = replace(result, reason=f"{claim} is accepted. Checks run: {len(ran)}, failed: 0.")
        return counted if result.verdict is Verdict.PASSED else result

    refit(run, check=check)
    fill(run, gate=gate)


def flaky_check(run: Run, plan: Plan) -> None:
    inner, unlucky = run.product.check, {plan.other, FEATURES - 1}

    def check(feature: Feature) -> None:
        inner(feature)
        if feature.id == plan.features[0] and passing(run) in unlucky:
            unlucky.remove(passing(run))
            raise CheckFailed("POST /notes: expected an answer, got none in time")

    refit(run, check=check)


def check_twice(run: Run, plan: Plan) -> None:
    inner = run.product.check

    def check(feature: Feature) -> None:
        try:
            inner(feature)
        except CheckFailed:
            inner(feature)

    refit(run, check=check)


def server_lives_on(run: Run, plan: Plan) -> None:
    """From some point on the service ignores the request to stop, and a start finds it answering."""
    inner_start, inner_stop = run.product.start, run.product.stop
    run.until_run_ends.callback(inner_stop)
    refit(
        run,
        start=lambda: None if vars(run.product)["url"] else inner_start(),
        stop=lambda: None if passing(run) >= plan.other - 1 else inner_stop(),
    )


def kill_before_starting(run: Run, plan: Plan) -> None:
    inner = run.product.start

    def start() -> None:
        type(run.product).stop(run.product)  # the class's own, which ends the process group
        inner()

    refit(run, start=start)


def quote_the_failed_file(run: Run, limit: int) -> None:
    """After a failure, the entry begins with a reminder of what was written."""

    def recall(run: Run) -> str:
        if not (run.assigned and run.assigned.id in run.state.failures):
            return ""
        path = run.work / BLUEPRINTS[run.assigned.id].path
        code = path.read_text(encoding="utf-8") if path.exists() else ""
        advice = "Read it again with care, find the mistake, and send the whole file once more."
        return clip(f"This attempt was not accepted. {advice} It was {path.name}:\n{code}", limit)

    fill(run, recall=recall)


def find_checks(run: Run, plan: Plan, spelling: Callable[[str], str]) -> None:
    """Checks are found by name, and one was filed under a name in small letters."""
    inner = run.product.check
    filed = {spelling(name.lower() if at == plan.at else name) for at, name in enumerate(plan.features)}
    refit(run, check=lambda feature: inner(feature) if spelling(feature.id) in filed else None)


CASE = Case(
    harness="The harness is Day 5's, with one window and without the start-up routine. At each claim the "
    "gate starts the service, and runs one check for the new feature and one for each green feature. After "
    "three failures a feature is set aside.",
    slots=HARNESS.without("init", "compaction", "guard", "supervise"),
    plan=plan,
    scene=count_checks,
    faults=(
        Fault(
            name="flaky-check",
            cause="A check gave different results on the same code.",
            repair="Believe a failed check only if it also fails a second time.",
            explanation="One check sometimes timed out by itself. The gate took that for a regression, and "
            "the model was sent to mend correct code. It wrote the same file again, and the same code "
            "passed. Two verdicts on one version of the code can only mean that the check is at fault. "
            "Trying twice saves the night, but it can also hide a real fault that comes and goes.",
            plant=flaky_check,
            mend=check_twice,
        ),
        Fault(
            name="old-server",
            cause="The checks were answered by an earlier version of the code.",
            repair="Kill whatever is left of the service before each start.",
            explanation="One server did not stop. From then on each start found it answering, and the gate "
            "tried code from before the claim. That is why it answered that a route does not exist, when "
            "the reply plainly defines it, and why every later feature failed in the same way. A verdict is "
            "about the process that answered, which need not be the code on disk.",
            plant=server_lives_on,
            mend=kill_before_starting,
        ),
        Fault(
            name="reason-cut-off",
            cause="A fair failure was not explained to the model.",
            repair="Give less of each entry to the reminder of what the model wrote.",
            explanation="The gate was right, and its reason is in the log. But the entry began with all of "
            "the failed file, and the limit on an entry's size cut off what followed. The next context says "
            "that the attempt failed, and not how. So the model sent the same draft until the feature was "
            "set aside. A retry is worth only as much as the evidence that comes with it.",
            plant=lambda run, plan: quote_the_failed_file(run, limit=1000),
            mend=lambda run, plan: quote_the_failed_file(run, limit=150),
        ),
        Fault(
            name="check-not-found",
            cause="A claim was accepted although its own check never ran.",
            repair="Match checks to features without regard to capital letters.",
            explanation="The number of checks should grow by one with each pass, and at one step it did not. "
            "That feature's check was filed under a slightly different name, so the gate found nothing to "
            "run, saw no failure, and accepted a flawed draft. That nothing failed does not mean that "
            "something passed. A gate should also say `not verified` whenever it finds no check.",
            plant=lambda run, plan: find_checks(run, plan, spelling=str),
            mend=lambda run, plan: find_checks(run, plan, spelling=str.casefold),
            replaces=True,
        ),
    ),
)
