"""Nights that meet limits and outages, on a clock that only the waits move."""

import pytest

from nightrun.core.types import Outcome, Stop, TransientError
from nightrun.launch import launch
from nightrun.loop.attempts import Night
from nightrun.loop.run import Run, Settings
from nightrun.real.config import Config
from nightrun.real.harness import repository_run
from nightrun.real.models.backoff import ALL_NIGHT, RequestBackoff

pytestmark = pytest.mark.slow

HOUR = 3600
SLEEP = Night.sleep  # as it is before conftest.py skips the waits
ONCE = {"nightrun.toml": "max_failures = 1"}


@pytest.fixture
def clock(tmp_path, monkeypatch):
    """Its seconds are in a file, for an agent to read."""
    monkeypatch.setattr(Night, "sleep", SLEEP)
    (path := tmp_path / "clock").write_text("0")

    class Clock:
        before_five = f"[ $(cat {path}) -lt {5 * HOUR} ]"

        def now(self):
            return int(path.read_text())

        def sleep(self, seconds):
            path.write_text(str(self.now() + round(seconds)))

        def night(self, repo, **settings):
            run = repository_run(repo.path, Config(confine=False, max_failures=1, **settings), print)
            start = run.now()
            run.now, run.sleep = lambda: start + self.now(), self.sleep
            return launch(run)

    return Clock()


def verdicts(repo):
    return [step["verdict"] for step in repo.events("step")]


@pytest.mark.parametrize(
    ("limit", "settings", "most_waits"),
    [
        ('echo "You\'ve hit your usage limit. Try again in 5 hours."; exit 1', {"max_steps": 3}, 1),
        ("echo 'API Error: 529 overloaded'; exit 1", {"retries": 50}, 40),
    ],
)
def test_a_five_hour_limit_in_the_middle_blames_nothing(repo, clock, limit, settings, most_waits):
    repo.features("A", "B", "C")
    script = f"if [ $NIGHTRUN_FEATURE = B ] && {clock.before_five}; then {limit}; fi; {repo.BUILD}"
    assert clock.night(repo, agent_cmd=script, **settings).outcome is Outcome.DONE
    assert (verdicts(repo), repo.events("intervention")) == (["passed"] * 3, [])
    assert len(repo.events("wait")) <= most_waits and 5 * HOUR <= clock.now() <= 5 * HOUR + 600


@pytest.mark.exhaustive
def test_five_hours_of_a_models_503s_blame_nothing(repo, clock, provider):
    down = (503, {"error": {"message": "try later"}}, {})
    provider.script = [provider.builds, lambda ask: down if clock.now() < 5 * HOUR else provider.builds(ask)]
    stop = clock.night(repo, model="openai:mock", base_url=provider.url, max_steps=2)
    assert (stop.outcome, verdicts(repo), repo.events("intervention")) == (Outcome.DONE, ["passed"] * 2, [])
    assert 5 * HOUR <= clock.now() <= 5 * HOUR + 120


@pytest.mark.exhaustive
def test_an_outage_can_last_for_days(tmp_path):
    def request():
        raise TransientError("503")

    run = Run(tmp_path, None, str, type("State", (), {"steps": 0}), settings=Settings(max_seconds=48 * HOUR))
    backoff = RequestBackoff(ALL_NIGHT)
    backoff.has_worked = True
    with pytest.raises(Stop, match=r"The time is used up\. 503"):
        backoff.attempt(run, request)


@pytest.mark.parametrize(
    ("setting", "words", "code", "waits"),
    [
        ("retries = 2", "API Error: 529 overloaded", 5, 2),
        ("max_hours = 0.1", "something odd", 4, 7),
        ("", "Weekly limit reached. Try again in 3 days", 4, 0),
        ("", "Credit balance is too low", 5, 0),
        ("", "Failed to authenticate: OAuth session expired and could not be refreshed", 5, 0),
        ("", "This response was stopped for review.", 5, 14),
        ("max_steps = 3", "Error: Exceeded USD budget (3)", 4, 1),
    ],
)
@pytest.mark.exhaustive_except("max_hours = 0.1-something odd-4-7", "-Credit balance is too low-5-0")
def test_an_outage_that_ends_the_night_blames_nothing_and_is_quoted(
    repo, tmp_path, setting, words, code, waits
):
    repo.commit({"nightrun.toml": setting})
    script = f"test -e A.txt && printf '\\033[31m{words}\\033[0m' && exit 1; {repo.BUILD}"
    result = repo.agent(script, "--alert", f"cat > {tmp_path}/alert")
    assert (result.code, len(repo.events("wait"))) == (code, waits)
    assert repo.statuses() == {"A": "passed", "B": "pending"}
    assert f"Its last output: {words}\n" in result.out and f"{words}\n" in (tmp_path / "alert").read_text()


def test_a_limit_at_bedtime_is_waited_out_and_one_after_the_work_costs_nothing(repo, clock):
    script = f"{clock.before_five} || {repo.BUILD}; echo 'Usage limit reached, resets in 5h'; exit 1"
    assert clock.night(repo, agent_cmd=script).outcome is Outcome.DONE
    assert (verdicts(repo), clock.now()) == (["passed"] * 2, 5 * HOUR)


@pytest.mark.exhaustive
def test_a_resume_goes_on_waiting_for_the_same_outage_and_for_no_new_mistake(repo):
    repo.commit({"nightrun.toml": "retries = 6"})
    down = "echo API Error: 529 overloaded, request $$; exit 1"
    waits = []
    for script in (f"test -e A.txt || exec {repo.BUILD}; {down}", down, "echo No such flag; exit 2"):
        assert repo.agent(script).code == 5
        waits.append(len(repo.events("wait")) - sum(waits))
    assert waits == [6, 6, 3] and repo.statuses() == {"A": "passed", "B": "pending"}


def test_calls_that_change_files_and_then_fail_count_as_steps(repo, tmp_path):
    script = f"echo call | tee -a {tmp_path}/calls >> work.txt; echo 'API Error: Request timed out.'; exit 1"
    assert repo.agent(script, "--max-steps", "2").code == 4
    assert ((tmp_path / "calls").read_text(), verdicts(repo)) == ("call\ncall\n", ["failed"] * 2)


def test_an_agent_that_always_hangs_halts_the_night_after_two_calls(repo, tmp_path):
    result = repo.agent("sleep 600", "--step-timeout", "0.3", "--alert", f"cat > {tmp_path}/alert")
    assert (result.code, len(repo.events("fault")), repo.events("step")) == (5, 2, [])
    assert "2 calls in a row timed out" in (tmp_path / "alert").read_text()


@pytest.mark.exhaustive
def test_a_silent_hang_after_good_work_is_an_outage(repo, tmp_path):
    script = f"test -e A.txt && mkdir {tmp_path}/once && sleep 600; {repo.BUILD}"
    assert repo.agent(script, "--step-timeout", "1.5").code == 0
    assert verdicts(repo) == ["passed"] * 2 and "was stopped" in repo.events("fault")[0]["reason"]


@pytest.mark.exhaustive
def test_an_agent_that_does_nothing_on_feature_after_feature_halts_the_run(repo, tmp_path):
    repo.commit(ONCE)
    repo.features(*"ABCD")
    result = repo.agent("echo 'May I edit files?'", "--alert", f"cat > {tmp_path}/alert")
    assert (result.code, list(repo.statuses().values())) == (3, ["failed"] * 3 + ["pending"])
    for text in (result.out, (tmp_path / "alert").read_text()):
        assert "changed nothing for A, B, C" in text and "last words: May I edit files?" in text
    repo.agent(f"case $NIGHTRUN_FEATURE in D) {repo.BUILD};; esac")  # a resume gets past them
    assert repo.statuses()["D"] == "passed"


def test_a_judge_that_is_down_does_not_hold_up_the_night(repo, provider):
    judge = f'judge = "openai:mock"\njudge_base_url = "{provider.url}"'
    repo.commit({"feature_list.json": [repo.feature("A", check=None)], "nightrun.toml": judge})
    provider.script = [(429, {}, {"retry-after": "7200"})]
    assert (repo.agent().code, repo.events("wait")) == (3, [])
    assert repo.events("judgement")[0]["verdict"] == "nothing usable"
