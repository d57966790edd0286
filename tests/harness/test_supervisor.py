"""The supervisor on real runs of a few steps, its fault injector, and a person's changes before a resume."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightrun.core import git
from nightrun.core.types import FatalError, HarnessError, Outcome, Stop, TransientError
from nightrun.demo.faults import SkippingClock, with_faults
from nightrun.demo.night import whole_night
from nightrun.disk.events import read_events
from nightrun.disk.state import load_state, save_state
from nightrun.launch import launch
from nightrun.loop.alert import ALERT_FILE
from nightrun.loop.attempts import Backoff
from nightrun.loop.run import Settings
from nightrun.night import HARNESS
from nightrun.supervisor import supervise

QUICK = HARNESS.without("init")  # with the task below, no window has to start the service


def short_night(home, faults=None, **limits):
    run = whole_night(home, QUICK, Settings(**{"max_steps": 1, **limits}), faults or {})
    run.state = replace(run.state, task="Build it.")
    return run


def logged(home, kind, key):
    return [event[key] for event in read_events(home) if event["kind"] == kind]


def test_a_fault_replaces_only_its_own_call():
    seen = []
    ask = with_faults(lambda context: seen.append(context) or "reply", {2: TransientError("busy")})
    assert ask("first") == "reply"
    with pytest.raises(TransientError, match="busy"):
        ask("second")
    assert ask("third") == "reply"
    assert seen == ["first", "third"]


def test_the_skipping_clock_jumps():
    clock = SkippingClock()
    before = clock.now()
    clock.sleep(1e6)
    assert clock.now() - before >= 1e6


class Faulty:
    """A night whose every attempt takes some steps, leaves changes and meets a transient error."""

    def __init__(self, attempts, seconds):
        self.attempts, self.seconds = list(attempts), seconds
        self.taken, self.dirty, self.idle, self.asked = 0, True, 0, 0

    def work(self):
        assert not self.dirty and self.seconds > 0
        if not self.attempts:
            raise Stop(Outcome.DONE)
        steps, self.asked = self.attempts.pop()
        self.taken, self.dirty, self.idle = self.taken + steps, True, 1 if steps else self.idle + 1
        raise TransientError("busy", self.asked)

    def sleep(self, seconds):
        assert self.asked <= seconds <= max(self.asked, Backoff.longest)
        self.seconds -= seconds

    def roll_back(self):
        assert self.dirty
        self.dirty = False

    def steps(self):
        return self.taken

    def seconds_left(self):
        return self.seconds

    def is_dirty(self):
        return self.dirty


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 1), st.sampled_from([0, 1, 30, 900])), max_size=20),
    st.integers(1, 5000),
    st.integers(0, 8),
)
def test_no_run_of_faults_overruns_the_time_or_builds_on_debris(attempts, seconds, retries):
    night = Faulty(attempts, seconds)
    outcome = supervise(night, Backoff(retries=retries))
    assert night.seconds > 0
    assert night.idle <= retries + 1
    assert (outcome is Outcome.CRASHED) == (night.idle > retries)


def test_a_fatal_error_ends_the_night_with_no_wait(tmp_path):
    stop = launch(short_night(tmp_path, {1: FatalError("401: bad key")}))
    assert (stop.outcome, stop.reason) == (Outcome.CRASHED, "401: bad key")
    assert logged(tmp_path, "fault", "error") == ["FatalError"]
    assert logged(tmp_path, "wait", "seconds") == []


def test_an_outage_backs_off_and_gives_up(tmp_path):
    stop = launch(short_night(tmp_path, dict.fromkeys(range(1, 99), TransientError("503"))))
    assert (stop.outcome, stop.reason) == (Outcome.CRASHED, "The retries are used up. 503")
    assert logged(tmp_path, "wait", "seconds") == [2, 4, 8, 16, 32, 64]


def test_a_wait_longer_than_the_night_ends_it_and_says_why(tmp_path):
    stop = launch(short_night(tmp_path, {1: TransientError("429", retry_after=9 * 3600)}))
    assert (stop.outcome, stop.reason) == (Outcome.BUDGET, "No time is left for another attempt. 429")


def test_each_resume_has_a_new_budget_of_steps(tmp_path):
    assert [launch(short_night(tmp_path)).outcome for _ in range(2)] == [Outcome.BUDGET] * 2
    assert logged(tmp_path, "green", "feature") == ["F01", "F02"]


@pytest.fixture
def paused(tmp_path):
    launch(short_night(tmp_path))
    return tmp_path


def test_what_a_kill_left_is_rolled_back_and_kept(paused):
    save_state(paused, replace(load_state(paused), outcome=None))
    (paused / "work/half.py").write_text("def half(")
    launch(short_night(paused))
    assert not (paused / "work/half.py").exists()
    assert git.show(paused / "work", "half.py", *logged(paused, "intervention", "kept")) == "def half("


def test_a_persons_change_becomes_a_green_point_but_their_flags_do_not(paused):
    save_state(paused, replace(load_state(paused), set_aside={"F02": "stuck"}))
    (paused / ALERT_FILE).write_text("stuck")
    (paused / "work/docs/more.md").write_text("A fact.")
    checklist = paused / "work/feature_list.json"
    checklist.write_text(json.dumps([e | {"passes": True} for e in json.loads(checklist.read_text())]))
    launch(short_night(paused))
    assert git.show(paused / "work", "docs/more.md", *logged(paused, "changes", "commit")) == "A fact."
    assert [f.id for f in load_state(paused).features if f.passes] == ["F01", "F02"]
    assert not (paused / ALERT_FILE).exists()


def test_a_persons_change_that_breaks_a_feature_is_refused_and_left_alone(paused):
    feature = next((paused / "work/features").glob("f01*"))
    feature.write_text("# to do\n")
    for _ in range(2):  # a second try must not take it for the debris of a kill
        with pytest.raises(HarnessError, match=r"cannot become a green point: F01 failed"):
            launch(short_night(paused))
    assert feature.read_text() == "# to do\n"


def test_a_green_point_logged_before_a_kill_is_not_logged_again(tmp_path):
    def save_until_a_pass(run):
        if run.state.steps:
            raise KeyboardInterrupt
        QUICK.save(run)

    run = short_night(tmp_path)
    run.slots = replace(QUICK, save=save_until_a_pass)
    with pytest.raises(KeyboardInterrupt):
        launch(run)
    launch(short_night(tmp_path))
    assert logged(tmp_path, "green", "feature") == ["F01", "F02"]


def test_any_slot_that_stalls_leaves_one_alert(paused):
    def give_up(run):
        raise Stop(Outcome.STALLED, "No idea.")

    for _ in range(2):
        night = short_night(paused)
        night.slots = replace(night.slots, checklist=give_up)
        launch(night)
    assert (paused / ALERT_FILE).read_text() == "No idea.\n"
    assert logged(paused, "intervention", "action") == ["halt and alert"]


def test_a_stall_leaves_an_alert_even_if_a_kill_came_before_it(paused):
    state = load_state(paused)
    save_state(paused, replace(state, outcome=None, set_aside={f.id: "stuck" for f in state.features[1:]}))
    assert launch(short_night(paused)).outcome is Outcome.STALLED
    assert "F40: stuck" in (paused / ALERT_FILE).read_text()
