"""Day 5's checks. The contract is the docstring of `run_gate`; `stand_in.py` plays the service."""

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
            f"{type(error).__name__} came out of run_gate",
            "Do you catch both exceptions, from start as well as from check?",
        )
    question = "Does every path return one?"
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
        # The error is the right one, so the caller's question would point at code that works.
        question = "Is the name that of the feature being checked?"
    expected = f"a reason that starts with {name} when {service.story}"
    expect(reason.startswith(name), expected, f"it was {show(reason)}", question)


def expect_wording(rng: Random, kind: type[Exception], verdict: Verdict, words: str, question: str) -> None:
    """All of the reason but its name, wherever the exception comes from and whatever it says."""
    for message in (None, " two\nlines, {café}. ", "long " * 2000, ""):
        for place in (1, 0, 4):
            service = StandIn.drawn(rng)
            name = ["start", *service.ids][place]
            result = gate(service.raising(name, kind, message))
            if place != 1 and result.verdict is not verdict:
                continue  # the checks on `start` and on `green` say so
            expected = f"Verdict.{verdict.name} when {service.story}, with the message {show(message)}"
            expect(
                result.verdict is verdict, expected, f"got {show(result.verdict)}", "Does its text matter?"
            )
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
    """Each exception at each place: the start, the feature, and one that is green."""
    services = []
    for kind in (CheckFailed, CannotCheck):
        for place in range(3):
            service = StandIn.drawn(rng)
            services.append(service.raising(["start", service.ids[0], service.ids[3]][place], kind))
    return services


@check(1, "a feature passes when every check does")
def test_pass(rng: Random) -> None:
    for green in (0, rng.randint(2, 6)):
        service = StandIn.drawn(rng, green)
        result = expect_verdict(service, Verdict.PASSED, "What do you return after the last check?")
        expected = f"a reason that holds {service.feature.id}"
        happened = f"it was {show(result.reason)}"
        expect(service.feature.id in result.reason, expected, happened, "Which feature's id do you use?")


@check(2, "the service starts once, then the feature and each green one are checked in order")
def test_order(rng: Random) -> None:
    for green in (0, rng.randint(3, 6), rng.randint(201, 250)):
        gate(service := StandIn.drawn(rng, green))
        expect_calls(service, ["start", *service.ids], "Does one loop cover the feature and all of `green`?")


@check(2, "a failing feature fails, with the specific reason")
def test_failure(rng: Random) -> None:
    service = StandIn.drawn(rng)
    service.raising(service.feature.id, CheckFailed)
    result = expect_verdict(service, Verdict.FAILED, "What do you do with a CheckFailed?")
    expect_name(service, result, service.feature.id, "Which feature failed?")
    question = "Does your reason have the docstring's words, and all of the error's text?"
    expect_wording(rng, CheckFailed, Verdict.FAILED, "failed", question)


@check(3, "breaking a green feature fails, and the reason names that feature")
def test_regression(rng: Random) -> None:
    for position in (1, rng.randint(2, 4), 5):
        service = StandIn.drawn(rng)
        service.raising(broken := service.ids[position], CheckFailed)
        result = expect_verdict(service, Verdict.FAILED, "Do you check every feature in `green` too?")
        expect_name(service, result, broken, "Is the name that of the feature being checked?")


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
        if positions[0] == 0 or service.has_raised:  # leaving out `green` is another check's matter
            expected = f"Verdict.NOT_VERIFIED when {service.story}"
            question = "After the loop, do you still know that one check did not run?"
            expect(result.verdict is Verdict.NOT_VERIFIED, expected, f"got {show(result.verdict)}", question)
            expect_name(service, result, service.ids[positions[0]], "Do you keep the first such reason?")
            wrong = [str(error) for error in service.errors.values()][1:]
            expected, question = "the first error's text", "Do you keep the first such reason?"
            expect(
                not any(text in result.reason for text in wrong),
                expected,
                f"got {show(result.reason)}",
                question,
            )
    question = "Does your reason have the docstring's words, and all of the error's text?"
    expect_wording(rng, CannotCheck, Verdict.NOT_VERIFIED, "could not be checked", question)


@check(2, "a later failure counts for more than a check that could not run")
def test_failure_outranks(rng: Random) -> None:
    for first, later in ((0, 5), sorted(rng.sample(range(1, 6), 2))):
        service = StandIn.drawn(rng)
        service.raising(service.ids[first], CannotCheck).raising(service.ids[later], CheckFailed)
        result = expect_verdict(service, Verdict.FAILED, "Does your loop go on after a CannotCheck?")
        expect_name(service, result, service.ids[later], "Which of the two can the model act on?")


@check(2, "a service that does not start gets a verdict and no checks")
def test_start(rng: Random) -> None:
    for kind, verdict in ((CheckFailed, Verdict.FAILED), (CannotCheck, Verdict.NOT_VERIFIED)):
        service = StandIn.drawn(rng).raising("start", kind)
        result = expect_verdict(service, verdict, "Do you tell the two exceptions apart for start too?")
        expect_name(service, result, "start", "What is `name` before any feature is checked?")
        expect_calls(service, ["start"], "What could a check learn from a service that is not there?")


@check(2, "the log's tail comes with every verdict but a pass")
def test_log_tail(rng: Random) -> None:
    verdicts = set()
    for service in (*troubles(rng), StandIn.drawn(rng)):
        result = gate(service)
        found, passed = result.log_tail, result.verdict is Verdict.PASSED
        wanted = "" if passed else service.log()
        late = "Do you read the log after the last check and before the service stops, and keep all of it?"
        question = "Does a pass need a log?" if passed else late
        expected = f"the log tail {show(wanted, 50)}, {len(wanted)} characters, when {service.story}"
        expect(found == wanted, expected, f"it was {show(found, 50)}, {len(str(found))} characters", question)
        verdicts.add(passed)
    expect(verdicts == {True, False}, "passes and other verdicts", "all were alike", "Do you run the checks?")


@check(2, "the service is stopped exactly once, whatever the verdict")
def test_stop(rng: Random) -> None:
    for service in (StandIn.drawn(rng), *troubles(rng)):
        gate(service)
        expect(
            service.calls.count("stop") == 1 and service.calls[-1] == "stop",
            f"one call of service.stop, at the end, when {service.story}",
            f"the calls were {show(service.calls)}",
            "Is there one `finally`, whose `try` holds the start as well?",
        )


@check(1, "any other exception passes through, and the service is still stopped")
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
                    continue  # leaving out `green` is another check's matter
                fail(
                    f"the exception to come out of run_gate when {service.story}",
                    f"it returned {show(result)}",
                    "Is every check made, and does each `except` name only what the docstring does?",
                )
            stops = service.calls.count("stop")
            expected = f"one call of service.stop when {service.story}"
            expect(stops == 1, expected, f"there were {stops}", "Is that call in a `finally`?")


@check(1, "on the real notekeeper, a draft that loads is failed and its repair is passed")
def test_notekeeper(rng: Random, tmp_path: Path) -> None:
    flawed = rng.choice([blueprint for blueprint in target.BLUEPRINTS.values() if blueprint.draft])
    earlier = [b for b in target.BLUEPRINTS.values() if b.feature.id < flawed.feature.id]
    green = [blueprint.feature for blueprint in earlier[:9]]
    target.seed(tmp_path)
    for blueprint in earlier:
        (tmp_path / blueprint.path).write_text(target.solution(blueprint.feature.id), encoding="utf-8")
    for what, code, verdict, words in (
        ("first draft", flawed.draft, Verdict.FAILED, flawed.symptom),
        ("repair", flawed.patch, Verdict.PASSED, flawed.feature.id),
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
