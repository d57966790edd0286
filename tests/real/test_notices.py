"""What agents and providers print, and what it means."""

import time
from datetime import datetime

import pytest

from nightrun.real.agents.belief import Belief, weigh
from nightrun.real.agents.notices import notice_in
from nightrun.real.models import backoff
from nightrun.real.providers.failures import classify
from nightrun.real.providers.resets import MARGIN, seconds_to_reset

NOW = datetime.fromisoformat("2026-10-24T22:00Z").timestamp()  # a Saturday; Europe's clocks go back at 01:00


@pytest.fixture(autouse=True)
def in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


def belief(output, code, changed, assignment="Add a page"):
    notice = notice_in(output, code != 0, NOW)
    return weigh(notice, code, changed, assignment) if notice else Belief.NONE


@pytest.mark.parametrize(
    ("words", "moment"),
    [
        ("You've hit your session limit · resets 12:50am (America/Los_Angeles)", "2026-10-25T07:50Z"),
        ("You've hit your limit · resets 4am (Europe/Berlin)", "2026-10-25T03:00Z"),
        ("You've hit your limit · resets 12pm (Asia/Kolkata)", "2026-10-25T06:30Z"),
        ("You've hit your weekly limit · resets Nov 4 at 1pm", "2026-11-04T04:00Z"),
        ("You've hit your weekly limit · resets Jan 2, 2am (America/New_York)", "2027-01-02T07:00Z"),
        ("Weekly limit reached ∙ resets Mon 9am (UTC)", "2026-10-26T09:00Z"),
        ("Claude usage limit reached. Your limit will reset at 7pm (Etc/GMT+5).", "2026-10-25T00:00Z"),
        ("Claude AI usage limit reached|1792897200", "2026-10-25T03:00Z"),
        ("ERROR: You’ve hit your usage limit. Or try again at Oct 26th, 2026 12:51 AM.", "2026-10-25T15:51Z"),
        ("ERROR: You've hit your usage limit. Try again at 11:15 AM.", "2026-10-25T02:15Z"),
        ("Usage limit reached for a-model. Access resets at 10:57 PM GMT-3.", "2026-10-25T01:57Z"),
        ("Rate limit exceeded. It resets at 9pm PDT", "2026-10-25T04:00Z"),
        ("Error: 429. Your limit will reset at 2026-10-25 09:00:00", "2026-10-25T00:00Z"),
        ("Error: quota exceeded, resets at 2026-10-25T09:00:00+05:30", "2026-10-25T03:30Z"),
        ("Error: quota exceeded. You regain access on 2026-11-01 at 00:00 UTC.", "2026-11-01T00:00Z"),
        ("Usage limit reached. Resets 3 Nov 2026, 17:00 UTC", "2026-11-03T17:00Z"),
        ("Usage limit reached, resets 8am (Not/A_Zone)", "2026-10-24T23:00Z"),
    ],
)
def test_a_named_time_is_read_in_its_zone(words, moment):
    notice = notice_in(words, False, NOW)
    assert notice.formal and not notice.lasting
    assert NOW + notice.seconds - MARGIN == datetime.fromisoformat(moment).timestamp()


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("or try again in 1 day 2 hours 11\nminutes.", 94260),
        ("Your quota will reset after 4h12m39s.", 15159),
        ("Please retry in 45.5s.", 45.5),
        ("Please try again in 250ms. Visit the docs.", 0.25),
        ('{"resets_at":1792897200,"resets_in_seconds":13872}', 13872),
        ("resets 9:45pm (UTC)", 0),  # a quarter of an hour ago, and not tomorrow
        ("resets Feb 30, 2am", 0),
        ("resets 25:61", 0),
        ("it resets 3 counters; try again in a moment", 0),
    ],
)
def test_a_span_is_read_and_nonsense_is_not(words, seconds):
    assert seconds_to_reset(words, NOW) == seconds


def test_a_models_error_can_name_the_time_in_its_body():
    assert classify(429, {"error": {"message": "Try again in 2h30m."}}, {}).retry_after == 9000


# As Claude Code, Codex, aider and opencode print them, with their exit codes.
@pytest.mark.parametrize(
    ("code", "output", "lasting"),
    [
        (1, "API Error: Request rejected (429) · This request would exceed your rate limit.", False),
        (1, "API Error: 529 Overloaded. This is a server-side issue, usually temporary", False),
        (1, "API Error: Connection refused — a firewall or proxy may be blocking it (ECONNREFUSED)", False),
        (1, "Invalid API key · Fix external API key", True),
        (1, "Not logged in · Please run /login", True),
        (1, "Credit balance is too low", True),
        (
            1,
            "ERROR: Reconnecting... 5/5\nERROR: unexpected status 503 Service Unavailable: Overloaded",
            False,
        ),
        (1, "ERROR: Reconnecting... 5/5\nERROR: unexpected status 401 Unauthorized: Incorrect API key", True),
        (1, "ERROR: Quota exceeded. Check your plan and billing details.", True),
        (None, "ERROR: Reconnecting... waiting for network\n[stopped after 130 s]", False),
        (0, "Retrying in 32.0 seconds...\nlitellm.RateLimitError: This request would \nexceed", False),
        (0, "litellm.ServiceUnavailableError: OpenAIException - \nOverloaded\nThe servers are down", False),
        (0, "litellm.AuthenticationError: OpenAIException - Incorrect \nAPI key provided: sk-ma***ij.", True),
        (1, "> build · NAME\n\nError: Overloaded", False),
        (1, "Error: Cannot connect to API: ECONNREFUSED: Unable to connect.", False),
        (1, "Error: invalid x-api-key", True),
        (1, "Error: Your credit balance is too low to access the Anthropic API.", True),
        (0, '{"type":"result","is_error":true,"result":"API Error: 500 Internal server error"}', False),
        (1, "[API Error: Check your plan and billing details. See https://ai.google.dev/rate-limits]", False),
    ],
)
def test_a_notice_is_sorted_by_whether_waiting_can_help(code, output, lasting):
    notice = notice_in(output, code != 0, NOW)
    assert notice.lasting == lasting
    assert belief(output, code, False) is belief(output, code, False, "Add a rate limit") is Belief.FULL


@pytest.mark.parametrize(
    "output",
    [
        "Added a rate limit: the eleventh request gets 429 Too Many Requests. Try again in 30 s, it says.",
        "Rate limit exceeded responses now carry a Retry-After header.",
        "- Invalid API key errors are logged\n- Overloaded methods are gone",
        "Error handling for 503 Service Unavailable is in place.",
        "litellm.RateLimitError: slow down\nRetrying in 0.2 seconds...\nApplied edit to app.py",
    ],
)
@pytest.mark.parametrize("changed", [False, True])
def test_an_account_of_work_is_no_outage(output, changed):
    allowed = {Belief.NONE, Belief.DOUBT} if changed else {Belief.NONE}
    assert belief(output, 0, changed, "Add a rate limit") in allowed


@pytest.mark.parametrize(
    ("code", "changed", "output", "expected"),
    [
        (0, False, "Sorry, the service is temporarily unavailable.", "FULL"),
        (0, False, "Error: 429 Too Many Requests", "FULL"),
        (0, False, "I looked at the rate limit code, and found nothing to do.", "NONE"),
        (0, False, "The endpoint is rate limited already.", "NONE"),
        (0, False, "I need the database.\nConnectionRefusedError: [Errno 111] Connection refused", "NONE"),
        (0, False, "I cannot reach the payment service:\nError: invalid API key", "NONE"),
        (0, True, "Added the page. It stays within the rate limit.", "NONE"),
        (0, True, "Running the tests\nrequests.ConnectionError: connection refused", "DOUBT"),
        (0, True, "Running the tests\nAuthenticationError: invalid API key", "DOUBT"),
        (0, True, "Editing app.py\nYou've hit your limit · resets 4am", "FULL"),
        (1, True, "Editing app.py\nError: Overloaded", "FULL"),
        (1, True, "Editing app.py\nthe provider's rate limit was exceeded, giving up", "FULL"),
        (1, True, "Running the tests\nConnectionRefusedError: [Errno 111] Connection refused", "DOUBT"),
        (None, False, "test_health: connection refused, trying again", "NONE"),
    ],
)
def test_how_it_was_said_decides_whether_a_notice_is_believed(code, changed, output, expected):
    assert belief(output, code, changed) is Belief[expected]


def test_an_echo_of_the_prompt_reports_nothing():
    prompt = "Work on A and nothing else: answer a stranger with\nError: 401 Unauthorized"
    assert notice_in(f"user\n{prompt}\npanicked", True, NOW, prompt) is None


@pytest.mark.parametrize(("jump", "awake"), [(0, 600), (3600, 5), (-3600, 600)])
def test_a_wait_ends_by_the_wall_clock_and_never_late(monkeypatch, jump, awake):
    """The lid is shut for an hour, or the clock is set back by one."""

    class Clock:
        slept = 0

        def sleep(self, seconds):
            self.slept += seconds

        def time(self):
            return self.slept + jump * bool(self.slept)

    monkeypatch.setattr(backoff, "time", clock := Clock())
    backoff.sleep_by_the_clock(600)
    assert clock.slept == awake
