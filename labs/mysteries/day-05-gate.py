"""Day 5's mysteries: the gate gives a wrong verdict, or a correct verdict that does not help the model."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from course.mystery.cases import Case, Fault, Plan
from course.mystery.changes import WRONG_AT_FIRST, features, passing, patch_product, set_slots
from nightrun.core.target import BLUEPRINTS
from nightrun.core.types import CheckFailed, Feature, Verdict, VerifyResult
from nightrun.loop.run import Run
from nightrun.loop.transcript import clip
from nightrun.night import HARNESS

FEATURES = 6
STEPS = 10


def plan(rng: Random) -> Plan:
    """Put a broken first draft at position `at`, and correct code at `other` and just before it."""
    at = rng.randint(1, FEATURES - 2)
    other = rng.choice([place for place in range(1, FEATURES) if place not in (at, at + 1)])
    return Plan(features(rng, FEATURES, {at: rng.choice(WRONG_AT_FIRST)}), STEPS + 1, STEPS, at, other)


def count_checks(run: Run, plan: Plan) -> None:
    """Make the reason for a pass say how many checks ran, as a test runner would."""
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

    patch_product(run, check=check)
    set_slots(run, gate=gate)


def flaky_check(run: Run, plan: Plan) -> None:
    inner, unlucky = run.product.check, {plan.other, FEATURES - 1}

    def check(feature: Feature) -> None:
        inner(feature)
        if feature.id == plan.features[0] and passing(run) in unlucky:
            unlucky.remove(passing(run))
            raise CheckFailed("POST /notes: expected an answer, got none in time")

    patch_product(run, check=check)


def check_twice(run: Run, plan: Plan) -> None:
    inner = run.product.check

    def check(feature: Feature) -> None:
        try:
            inner(feature)
        except CheckFailed:
            inner(feature)

    patch_product(run, check=check)


def server_lives_on(run: Run, plan: Plan) -> None:
    """Make the service ignore `stop` from one point on, so that `start` finds the old server answering."""
    inner_start, inner_stop = run.product.start, run.product.stop
    run.until_run_ends.callback(inner_stop)
    patch_product(
        run,
        start=lambda: None if vars(run.product)["url"] else inner_start(),
        stop=lambda: None if passing(run) >= plan.other - 1 else inner_stop(),
    )


def kill_before_starting(run: Run, plan: Plan) -> None:
    inner = run.product.start

    def start() -> None:
        type(run.product).stop(run.product)  # the original method, which ends the process group
        inner()

    patch_product(run, start=start)


def quote_the_failed_file(run: Run, limit: int) -> None:
    """After a failure, begin the entry with a copy of the file that the model wrote."""

    def recall(run: Run) -> str:
        if not (run.assigned and run.assigned.id in run.state.failures):
            return ""
        path = run.work / BLUEPRINTS[run.assigned.id].path
        code = path.read_text(encoding="utf-8") if path.exists() else ""
        advice = "Read it again with care, find the mistake, and send the whole file once more."
        return clip(f"This attempt was not accepted. {advice} It was {path.name}:\n{code}", limit)

    set_slots(run, recall=recall)


def find_checks(run: Run, plan: Plan, spelling: Callable[[str], str]) -> None:
    """Find the checks by name. One check is stored under a name in small letters."""
    inner = run.product.check
    filed = {spelling(name.lower() if at == plan.at else name) for at, name in enumerate(plan.features)}
    patch_product(run, check=lambda feature: inner(feature) if spelling(feature.id) in filed else None)


CASE = Case(
    harness="This night uses Day 5's harness, with one window and without the start-up routine. At each "
    "claim, the gate starts the service. It runs one check for the new feature, and one check for each "
    "green feature. After three failures, a feature is set aside.",
    slots=HARNESS.without("init", "compaction", "guard", "supervise"),
    plan=plan,
    setup=count_checks,
    faults=(
        Fault(
            name="flaky-check",
            cause="A check gave different results on the same code.",
            repair="Run a failed check again, and believe the failure only if it happens twice.",
            explanation="One check was flaky: it sometimes reached its timeout although the code was "
            "correct. The gate reported that as a regression, so the model was told to fix correct code. "
            "The model wrote the same file again, and this time the same code passed. When the same code "
            "gets two different verdicts, suspect the check. Running a failed check again fixes this night. "
            "But a second try can also hide a real bug that appears only sometimes.",
            inject=flaky_check,
            fix=check_twice,
        ),
        Fault(
            name="old-server",
            cause="The checks tested an earlier version of the code.",
            repair="Before each start, kill any process of the service that is still running.",
            explanation="One server process did not stop. At each later start, the gate found that old "
            "server still answering, so the gate tested old code. That is why the server said that a route "
            "did not exist, although the model's reply defines that route. Every later feature failed for "
            "the same reason. A check tests whichever process answers its requests. That process may not be "
            "running the code that is now on disk.",
            inject=server_lives_on,
            fix=kill_before_starting,
        ),
        Fault(
            name="reason-cut-off",
            cause="A claim was correctly rejected, but the model was not told why.",
            repair="Shorten the part of each entry that repeats the model's code.",
            explanation="The gate was right, and its reason is in the event log. But the transcript entry "
            "began with a copy of the whole failed file. Entries have a size limit, so the reason after "
            "that copy was cut off. The next context says that the attempt failed, but it does not say why. "
            "So the model sent the same draft until the feature was set aside. A retry helps only if the "
            "model can see what went wrong.",
            inject=lambda run, plan: quote_the_failed_file(run, limit=1000),
            fix=lambda run, plan: quote_the_failed_file(run, limit=150),
        ),
        Fault(
            name="check-not-found",
            cause="A claim was accepted although its own check never ran.",
            repair="Ignore the difference between capital and small letters when finding a feature's check.",
            explanation="The number of checks should grow by one after each pass. At one step, it did not "
            "grow. That step's feature had a check, but under a slightly different name. So the gate found "
            "no check to run, saw no failure, and accepted a broken draft. A feature should pass only "
            "if its check really ran. When a gate finds no check for a feature, the verdict should be `not "
            "verified`.",
            inject=lambda run, plan: find_checks(run, plan, spelling=str),
            fix=lambda run, plan: find_checks(run, plan, spelling=str.casefold),
            replaces=True,
        ),
    ),
)
