"""Day 5's checks. The contract is the docstring of `run_gate`; `stand_in.py` has the stand-in service."""

from pathlib import Path
from random import Random

from stand_in import StandIn

from grader.checking import check, expect, fail, show
from harness.core import target
from harness.core.types import CannotCheck, CheckFailed, Verdict, VerifyResult
from harness.gate import run_gate


def gate(service: StandIn) -> VerifyResult:
    try:
        result = run_gate(service, service.feature, list(service.green))
    except (CheckFailed, CannotCheck) as error:
        fail(
            f"a verdict when {service.story}",
            f"run_gate raised {type(error).__name__}",
            "Do you catch both exceptions, from start as well as from check?",
        )
    question = "Does every path through your function return a VerifyResult?"
    expect(isinstance(result, VerifyResult), "a VerifyResult", f"got {show(result)}", question)
    return result


def expect_verdict(service: StandIn, verdict: Verdict, question: str) -> VerifyResult:
    result = gate(service)
    expected = f"Verdict.{verdict.name} when {service.story}"
    expect(result.verdict is verdict, expected, f"got {show(result.verdict)}", question)
    return result


def expect_name(service: StandIn, result: VerifyResult, name: str, question: str) -> None:
    reason = str(result.reason)
    if name != "start" and reason.endswith(str(service.errors[name])):
        # The reason has the right error, so the caller's question would point at correct code.
        question = "Is `name` the id of the feature that is being checked?"
    expected = f"a reason that starts with {name} when {service.story}"
    expect(reason.startswith(name), expected, f"it was {show(reason)}", question)


def expect_wording(rng: Random, kind: type[Exception], verdict: Verdict, words: str, question: str) -> None:
    """Check the text of the reason after its name, for several places and messages of the exception."""
    for message in (None, " two\nlines, {café}. ", "long " * 2000, ""):
        for place in (1, 0, 4):
            service = StandIn.drawn(rng)
            name = ["start", *service.ids][place]
            result = gate(service.raising(name, kind, message))
            if place != 1 and result.verdict is not verdict:
                continue  # the checks on `start` and on `green` report this
            expected = f"Verdict.{verdict.name} when {service.story}, with the message {show(message)}"
            about_text = "Does your verdict depend on the text of the error?"
            expect(result.verdict is verdict, expected, f"got {show(result.verdict)}", about_text)
            wanted, reason = f"{name} {words}: {service.errors[name]}", str(result.reason)
            expect(
                reason.partition(" ")[2] == wanted.partition(" ")[2],
                f"the reason {show(wanted)}",
                f"it was {show(reason)}" + (f", {len(reason)} characters" if len(wanted) > 160 else ""),
                question,
            )


def expect_calls(service: StandIn, wanted: list[str], question: str) -> None:
    made = [call for call in service.calls if call != "stop"]
    expect(made == wanted, f"the calls {wanted} when {service.story}", f"they were {show(made)}", question)


def troubles(rng: Random) -> list[StandIn]:
    """Return a service for each exception at each place: the start, the new feature and a green feature."""
    services = []
    for kind in (CheckFailed, CannotCheck):
        for place in range(3):
            service = StandIn.drawn(rng)
            services.append(service.raising(["start", service.ids[0], service.ids[3]][place], kind))
    return services


@check(1, "a feature passes when every check passes")
def test_pass(rng: Random) -> None:
    for green in (0, rng.randint(2, 6)):
        service = StandIn.drawn(rng, green)
        result = expect_verdict(service, Verdict.PASSED, "What do you return after the last check?")
        expected = f"a reason that contains {service.feature.id}"
        happened = f"it was {show(result.reason)}"
        expect(service.feature.id in result.reason, expected, happened, "Which feature's id do you use?")


@check(2, "the service starts once, then the new feature and each green feature are checked in order")
def test_order(rng: Random) -> None:
    for green in (0, rng.randint(3, 6), rng.randint(201, 250)):
        gate(service := StandIn.drawn(rng, green))
        expect_calls(service, ["start", *service.ids], "Does one loop cover the feature and all of `green`?")


@check(2, "a failed check returns FAILED, with the specific reason")
def test_failure(rng: Random) -> None:
    service = StandIn.drawn(rng)
    service.raising(service.feature.id, CheckFailed)
    result = expect_verdict(service, Verdict.FAILED, "What do you do with a CheckFailed?")
    expect_name(service, result, service.feature.id, "Which feature failed?")
    question = "Does your reason use the exact words from the docstring, and the error's complete text?"
    expect_wording(rng, CheckFailed, Verdict.FAILED, "failed", question)


@check(3, "a broken green feature returns FAILED, and the reason names that feature")
def test_regression(rng: Random) -> None:
    for position in (1, rng.randint(2, 4), 5):
        service = StandIn.drawn(rng)
        service.raising(broken := service.ids[position], CheckFailed)
        result = expect_verdict(service, Verdict.FAILED, "Do you check every feature in `green` too?")
        expect_name(service, result, broken, "Is `name` the id of the feature that is being checked?")


@check(1, "nothing is checked after the first failure")
def test_first_failure(rng: Random) -> None:
    for position in (0, rng.randint(1, 3)):
        service = StandIn.drawn(rng)
        gate(service.raising(service.ids[position], CheckFailed).raising(service.ids[-1], CheckFailed))
        if position == 0 or service.has_raised:
            expect_calls(service, ["start", *service.ids[: position + 1]], "Does a failure end the loop?")


@check(3, "a check that could not run is never a pass")
def test_cannot_check(rng: Random) -> None:
    for positions in ([0], [5], sorted(rng.sample(range(6), 2))):
        service = StandIn.drawn(rng)
        for position in positions:
            service.raising(service.ids[position], CannotCheck)
        result = gate(service)
        if positions[0] == 0 or service.has_raised:  # another check reports a gate that skips `green`
            expected = f"Verdict.NOT_VERIFIED when {service.story}"
            question = "After the loop, do you still know that one check did not run?"
            expect(result.verdict is Verdict.NOT_VERIFIED, expected, f"got {show(result.verdict)}", question)
            expect_name(service, result, service.ids[positions[0]], "Do you keep the first CannotCheck?")
            wrong = [str(error) for error in service.errors.values()][1:]
            expected, question = "the first error's text", "Do you keep the first CannotCheck?"
            expect(
                not any(text in result.reason for text in wrong),
                expected,
                f"got {show(result.reason)}",
                question,
            )
    question = "Does your reason use the exact words from the docstring, and the error's complete text?"
    expect_wording(rng, CannotCheck, Verdict.NOT_VERIFIED, "could not be checked", question)


@check(2, "a failure after a check that could not run still returns FAILED")
def test_failure_outranks(rng: Random) -> None:
    for first, later in ((0, 5), sorted(rng.sample(range(1, 6), 2))):
        service = StandIn.drawn(rng)
        service.raising(service.ids[first], CannotCheck).raising(service.ids[later], CheckFailed)
        result = expect_verdict(service, Verdict.FAILED, "Does your loop continue after a CannotCheck?")
        expect_name(service, result, service.ids[later], "Does the reason name the feature that failed?")


@check(2, "if the service does not start, the gate returns a verdict and runs no checks")
def test_start(rng: Random) -> None:
    for kind, verdict in ((CheckFailed, Verdict.FAILED), (CannotCheck, Verdict.NOT_VERIFIED)):
        service = StandIn.drawn(rng).raising("start", kind)
        result = expect_verdict(service, verdict, "Does each exception from start get its own verdict?")
        expect_name(service, result, "start", "What is `name` before any feature is checked?")
        expect_calls(service, ["start"], "Do you return immediately when the service does not start?")


@check(2, "every verdict except a pass includes the tail of the log")
def test_log_tail(rng: Random) -> None:
    verdicts = set()
    for service in (*troubles(rng), StandIn.drawn(rng)):
        result = gate(service)
        found, passed = result.log_tail, result.verdict is Verdict.PASSED
        wanted = "" if passed else service.log()
        late = "Do you read the log after the last check and before the service stops, and keep all of it?"
        question = "Is the log tail empty for a pass?" if passed else late
        expected = f"the log tail {show(wanted, 50)}, {len(wanted)} characters, when {service.story}"
        expect(found == wanted, expected, f"it was {show(found, 50)}, {len(str(found))} characters", question)
        verdicts.add(passed)
    expect(
        verdicts == {True, False},
        "both passes and other verdicts",
        "got only one kind",
        "Do you run the checks?",
    )


@check(2, "the service is stopped exactly once, for every verdict")
def test_stop(rng: Random) -> None:
    for service in (StandIn.drawn(rng), *troubles(rng)):
        gate(service)
        expect(
            service.calls.count("stop") == 1 and service.calls[-1] == "stop",
            f"one call of service.stop, at the end, when {service.story}",
            f"the calls were {show(service.calls)}",
            "Do you stop the service in one `finally`, whose `try` also contains the start?",
        )


@check(1, "any other exception reaches the caller, and the service is still stopped")
def test_other_errors(rng: Random) -> None:
    for kind in (ZeroDivisionError, OSError, KeyboardInterrupt):
        for place in (0, 1, 4):
            service = StandIn.drawn(rng)
            name = ["start", *service.ids][place]
            error = service.raising(name, kind).errors[name]
            try:
                result = run_gate(service, service.feature, list(service.green))
            except BaseException as caught:
                if caught is not error:
                    raise
            else:
                if place > 1 and not service.has_raised:
                    continue  # another check reports a gate that skips `green`
                fail(
                    f"the exception to reach the caller of run_gate when {service.story}",
                    f"it returned {show(result)}",
                    "Do you run every check, and catch only CheckFailed and CannotCheck?",
                )
            stops = service.calls.count("stop")
            expected = f"one call of service.stop when {service.story}"
            expect(stops == 1, expected, f"there were {stops}", "Is that call in a `finally`?")


@check(1, "on the real notekeeper, a broken draft fails and the fixed version passes")
def test_notekeeper(rng: Random, tmp_path: Path) -> None:
    flawed = rng.choice([blueprint for blueprint in target.BLUEPRINTS.values() if blueprint.draft])
    earlier = [b for b in target.BLUEPRINTS.values() if b.feature.id < flawed.feature.id]
    green = [blueprint.feature for blueprint in earlier[:9]]
    target.seed(tmp_path)
    for blueprint in earlier:
        (tmp_path / blueprint.path).write_text(target.solution(blueprint.feature.id), encoding="utf-8")
    for what, code, verdict, words in (
        ("first draft", flawed.draft, Verdict.FAILED, flawed.symptom),
        ("fixed version", flawed.patch, Verdict.PASSED, flawed.feature.id),
    ):
        (tmp_path / flawed.path).write_text(code, encoding="utf-8")
        service = target.Notekeeper(tmp_path)
        try:
            result = run_gate(service, flawed.feature, green)
        finally:
            service.stop()
        expect(
            isinstance(result, VerifyResult) and result.verdict is verdict and words in result.reason,
            f"Verdict.{verdict.name} for the {what} of {flawed.feature.id}, with {show(words)} in the reason",
            f"got {show(result)}",
            "Is the service running while you check, and does the error's text reach the reason?",
        )
