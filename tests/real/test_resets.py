"""When a limit ends, as agents and providers say it."""

import time
from datetime import datetime

import pytest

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
    assert NOW + seconds_to_reset(words, NOW) - MARGIN == datetime.fromisoformat(moment).timestamp()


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


@pytest.mark.parametrize(("jump", "awake"), [(0, 600), (3600, 5), (-3600, 600)])
def test_a_wait_ends_by_the_wall_clock_and_never_late(monkeypatch, jump, awake):
    """The lid is shut for an hour, or the clock is set back by one."""

    class Clock:
        slept = 0

        def sleep(self, seconds):
            self.slept += seconds

        def time(self):
            return self.slept + (jump if self.slept else 0)

    monkeypatch.setattr(backoff, "time", clock := Clock())
    backoff.sleep_by_the_clock(600)
    assert clock.slept == awake
