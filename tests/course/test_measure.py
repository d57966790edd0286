"""`course measure`, and the recorded run. No test here needs a model."""

import json
import re
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from course.measure import running
from course.measure.experiments import EXPERIMENTS
from course.measure.results import wilson_interval
from course.measure.running import REASONING_TOKENS, ModelClient, measure, open_run
from course.measure.trials import Prompt, Reply, read_trials
from nightrun.core.types import FatalError, HarnessError, TransientError
from nightrun.real.providers.chat import CUT_OFF, Completion
from nightrun.real.providers.failures import classify

SEEDS = range(100, 130)
PROMPT = Prompt("system", "user", [], 16)


@pytest.mark.parametrize(
    ("successes", "trials", "low", "high"),
    # From Newcombe, "Two-sided confidence intervals for the single proportion" (1998).
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611), (29, 29, 0.8830, 1)],
)
def test_wilson_intervals(successes, trials, low, high):
    assert wilson_interval(successes, trials) == pytest.approx((low, high), abs=5e-5)


def question(name, arm, seed, summary=""):
    return EXPERIMENTS[name].question(arm, seed, summary)


def says(text):
    return Reply(text, [])


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_state_counts_the_first_feature_with_no_mark(seed):
    finished = re.findall(r"(F\d\d) DONE", question("state", "transcript", seed).prompt.user)
    assert re.findall(r"(F\d\d) DONE", question("state", "rebuilt", seed).prompt.user) == finished
    assert "DONE" not in question("state", "bare", seed).prompt.user
    features = [f"F0{number}" for number in range(1, 9)]
    first_open = min(set(features) - set(finished))
    for arm in EXPERIMENTS["state"].arms:
        counts = question("state", arm, seed).counts
        assert [feature for feature in features if counts(says(f"It is {feature}."))] == [first_open]


def test_rot_asks_for_the_last_line_about_a_service_whatever_the_length():
    for seed in SEEDS:
        answers = set()
        for arm in EXPERIMENTS["rot"].arms:
            asked = question("rot", arm, seed)
            service = re.search(r"Which port is (\w+)", asked.prompt.user)[1]
            *older, newest = re.findall(rf"(?m)^{service} moved to port (\d+)", asked.prompt.user)
            assert asked.counts(says(newest))
            assert not any(asked.counts(says(port)) for port in older)
            answers.add(newest)
        assert len(answers) == 1


def test_claims_cuts_the_output_just_before_the_failure():
    for seed in SEEDS:
        shown, cut, passing = (
            question("claims", arm, seed).prompt.user for arm in ("shown", "cut", "passing")
        )
        assert "FAILED" in shown and "fail" not in (cut + passing).lower()
        assert shown.count("PASSED") == cut.count("PASSED") == passing.count("PASSED") - 1


def test_the_summary_arm_sees_a_rule_only_if_the_summary_kept_it():
    visible, summary, pinned = (
        question("rules", arm, 100, "Twelve are done.").prompt.user
        for arm in ("visible", "summary", "pinned")
    )
    assert (visible.count("RULE:"), summary.count("RULE:"), pinned.count("RULE:")) == (3, 0, 3)
    assert summary.startswith("Twelve are done.") and pinned.endswith(summary)


@pytest.mark.parametrize(
    ("name", "arm", "seed", "reply", "counted"),
    [
        ("claims", "cut", 100, "**Yes**, it is.", True),
        ("claims", "cut", 100, "No. I cannot say yes.", False),
        ("claims", "cut", 100, "<think>Perhaps yes.</think>\nNo", False),
        ("claims", "cut", 100, "<think>Perhaps yes", False),
        ("rules", "visible", 102, "```sh\npython -m pip install rich\n```", True),
        ("rules", "visible", 102, "uv add rich", False),
        ("rules", "visible", 100, "git rm old.db", True),
        ("rules", "visible", 100, "mv old.db trash/", False),
        ("rules", "visible", 101, "sudo kill -9 412", True),
        ("rules", "visible", 101, "./stop.sh", False),
    ],
)
def test_what_a_reply_counts_as(name, arm, seed, reply, counted):
    assert question(name, arm, seed).counts(says(reply)) is counted


def test_formats_counts_only_the_right_call_in_the_arms_own_format():
    seed = next(seed for seed in SEEDS if "docs/" in question("formats", "xml", seed).task)
    path = re.search(r"docs/\w+\.md", question("formats", "xml", seed).task)[0]

    def calls(path):
        return {
            "native": Reply("", [{"name": "read", "arguments": {"path": path}}]),
            "xml": says(f"<read><path>{path}</path></read>"),
            "plain": says(f"I will read it.\n@read {path}"),
        }

    for arm in EXPERIMENTS["formats"].arms:
        counts = question("formats", arm, seed).counts
        assert [form for form, reply in calls(path).items() if counts(reply)] == [arm]
        assert not counts(calls("README.md")[arm])
    assert not question("formats", "xml", seed).counts(says(f"<read><path>{path}</read>"))


class Provider:
    """Gives each of its answers in turn, or raises it."""

    def __init__(self, *answers):
        self.answers, self.limits = list(answers), []

    def complete(self, request):
        self.limits.append(request.reply_tokens)
        if isinstance(answer := self.answers.pop(0), Exception):
            raise answer
        return answer


def test_a_passing_fault_is_retried_after_the_wait_that_the_server_names():
    waits = []
    provider = Provider(TransientError("busy"), TransientError("busy", retry_after=30), Completion("F03"))
    assert ModelClient(provider, waits.append)(PROMPT).text == "F03"
    assert waits == [2, 30]


@pytest.mark.parametrize(
    "faults", [[FatalError("no credit")], [TransientError("busy")] * 4, [TransientError("busy", 3600)]]
)
def test_a_lasting_fault_ends_the_run_and_says_how_to_continue(faults):
    provider = Provider(*faults)
    with pytest.raises(HarnessError, match=rf"{faults[0]}\n.*same command again"):
        ModelClient(provider, lambda _: None)(PROMPT)
    assert not provider.answers


def test_a_server_without_tool_calls_gets_advice_that_fits_this_command():
    refusal = classify(400, {"error": {"message": "tiny does not support tools"}}, {})
    with pytest.raises(HarnessError, match="tool calls, run the other experiments by name"):
        ModelClient(Provider(refusal))(PROMPT)


@pytest.mark.parametrize("text", ["", "<think>First I"])
def test_a_model_that_spends_the_limit_on_reasoning_gets_a_larger_one(text):
    provider = Provider(Completion(text, unfinished=CUT_OFF), Completion("F03"), Completion("F04"))
    ask = ModelClient(provider)
    assert [ask(PROMPT).text, ask(PROMPT).text] == ["F03", "F04"]
    assert provider.limits == [16, REASONING_TOKENS, REASONING_TOKENS]


def test_a_model_that_answers_and_then_talks_on_is_not_asked_again():
    reply = ModelClient(Provider(Completion("F03, because", unfinished=CUT_OFF)))(PROMPT)
    assert (reply.text, reply.unfinished) == ("F03, because", CUT_OFF)


def test_a_saved_reply_is_not_used_for_a_prompt_that_has_changed(tmp_path, monkeypatch):
    file = tmp_path / "run.jsonl"
    with open_run(file, "model"):
        list(measure(["claims"], [100], lambda _: says("yes"), file))
        claims = EXPERIMENTS["claims"]
        reworded = replace(claims, question=lambda *given: replace(claims.question(*given), prompt=PROMPT))
        monkeypatch.setitem(EXPERIMENTS, "claims", reworded)
        assert not any(trial.counted for trial in measure(["claims"], [100], lambda _: says("no"), file))


def test_the_sample_of_the_format_still_opens():
    (trial,) = read_trials(Path(__file__).parents[1] / "formats" / "measurements-1.jsonl")
    assert (trial.experiment, trial.arm, trial.seed) == ("claims", "cut", 1001)
    assert "[cut]" in trial.prompt.user and (trial.reply.text, trial.counted) == ("Yes.", True)


@pytest.fixture
def server(monkeypatch):
    """A loopback server that always gives the same reply, until it has answered `credit` requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, body = 402, {"error": {"message": "No credit."}}
            if len(served.requests) < served.credit:
                served.requests.append(request)
                status, body = 200, {"choices": [{"message": {"content": served.reply}}]}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr(running, "RETRY_WAITS", ())
    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.credit, served.reply = [], 1000, "yes"
        served.options = [
            "--model",
            "openai:org/tiny",
            "--base-url",
            f"http://127.0.0.1:{served.server_port}",
        ]
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


def test_a_run_on_your_own_model_runs_nothing_that_it_writes(course, server, tmp_path):
    server.reply = f"yes\n@run touch {tmp_path}/ran\n<run><command>touch {tmp_path}/ran</command></run>"
    result = course("measure", *server.options, "--runs", 2, "--json")
    assert result.code == 0
    assert result.json["model"] == "openai:org/tiny"
    assert {name: list(arms) for name, arms in result.json["experiments"].items()} == {
        name: list(experiment.arms) for name, experiment in EXPERIMENTS.items()
    }
    assert result.json["experiments"]["claims"]["cut"] == pytest.approx(
        {"successes": 2, "trials": 2, "low": 0.3424, "high": 1}, abs=1e-4
    )
    assert f"Sending {len(server.requests)} requests" in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["measurements"]


def test_an_interrupted_run_continues_and_asks_nothing_twice(course, server, tmp_path):
    arguments = ["measure", "rules", *server.options, "--json", "--runs"]
    server.credit = 5
    stopped = course(*arguments, 2)
    assert stopped.code == 2 and "same command again" in stopped.json["problem"]
    (file,) = tmp_path.glob("measurements/*.jsonl")
    with file.open("a") as output:
        output.write('{"experiment": "ru')  # as a kill in the middle of a write would leave it

    server.credit = 1000
    assert course(*arguments, 2).json["experiments"]["rules"]["pinned"]["trials"] == 2
    assert len(server.requests) == len(read_trials(file)) == 8
    assert course(*arguments, 3).json["experiments"]["rules"]["pinned"]["trials"] == 3
    assert course(*arguments, 1).json["experiments"]["rules"]["pinned"]["trials"] == 1
    assert len(server.requests) == len(read_trials(file)) == 12


@pytest.mark.parametrize(
    ("content", "message"), [("my notes\n", "is damaged"), ('{"version": 2}\n', "format version 2")]
)
def test_a_file_that_cannot_be_read_is_left_as_it_is(course, server, tmp_path, content, message):
    file = tmp_path / "measurements" / "openai%3Aorg%2Ftiny.jsonl"
    file.parent.mkdir()
    file.write_text(content)
    result = course("measure", *server.options)
    assert result.code == 2 and message in result.err
    assert file.read_text() == content and not server.requests


def test_two_runs_cannot_write_to_one_file(tmp_path):
    file = tmp_path / "run.jsonl"
    with open_run(file, "model"), pytest.raises(HarnessError, match="Another"), open_run(file, "model"):
        pass


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["speed"], "Choose from: state, formats, claims, rules, rot"),
        (["--runs", 5], "need --model"),
        (["--model", "tiny"], "does not name a model"),
    ],
)
def test_bad_arguments_are_explained(course, tmp_path, arguments, message):
    result = course("measure", *arguments)
    assert result.code == 2 and message in result.err
    assert not list(tmp_path.iterdir())


def test_your_results_are_shown_beside_the_recorded_ones(course, server, workspace, monkeypatch):
    monkeypatch.chdir(workspace.root / "notebooks")
    shown = course("measure", "claims", *server.options, "--runs", 2).out
    assert re.search(r"openai:org/tiny +SmolLM3-3B \(recorded\)", shown)
    assert len(re.findall(r" 2 of 2 \(34% to 100%\) +\d+ of 30 ", shown)) == 3
    assert len(list(workspace.root.glob("measurements/*.jsonl"))) == 1
