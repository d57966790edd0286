"""What each named agent's JSON says: its last message, what it used, and whether waiting can help."""

import os
import time

import pytest

from nightrun.real.agents.faults import Kind, fault_of_exit
from nightrun.real.agents.named import RECIPES

from . import agent_events as printed
from .agent_events import SONNET_USD, lines


@pytest.fixture
def read(tmp_path):
    def read(name, events, files=None, exit_code=1):
        used = []
        reader = RECIPES[name].reader(tmp_path, "", lambda _, usage: used.append(usage))
        for file, records in (files or {}).items():
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(lines(records))
        output = lines(events).encode()
        shown = "".join(reader.take(output[start : start + 50]) for start in range(0, len(output), 50))
        reader.live = len(used)
        reader.shown, reader.used = shown + reader.finish(exit_code), used
        return reader

    return read


def totals(reader):
    names = ("input_tokens", "output_tokens", "usd")
    return tuple(pytest.approx(sum(getattr(usage, name) for usage in reader.used)) for name in names)


@pytest.mark.parametrize(
    ("name", "events", "files", "usd"),
    [
        ("claude", [*printed.claude_request(1), *printed.claude_result(usd=0.1)], {}, 0.1),
        (
            "claude",
            [*printed.claude_request(1, "new"), *printed.claude_result(model="new", usd=0.1)],
            {},
            0.1,
        ),
        ("claude", [*printed.claude_request(1), *printed.claude_result(model="sonnet[1m]")], {}, 0.084),
        (
            "codex",
            printed.CODEX_DONE,
            {printed.CODEX_SESSION: [printed.codex_request(), printed.codex_request("another night's")]},
            0.063,
        ),
        ("gemini", printed.GEMINI_DONE, {printed.GEMINI_SESSION: [printed.GEMINI_REQUEST] * 3}, 0.058),
        ("gemini", printed.GEMINI_DONE, {}, 0.058),
        (
            "opencode",
            [printed.opencode_log("AI_APICallError: Overloaded."), *printed.OPENCODE_DONE],
            {},
            0.084,
        ),
        ("aider", ["Aider v0.86.2", printed.AIDER_ASKS, *printed.aider_reply("Done.")], {}, 0.063),
    ],
)
def test_a_good_call_gives_its_last_message_and_counts_each_request_once(read, name, events, files, usd):
    reader = read(name, events, files, exit_code=0)
    assert (reader.message.strip(), reader.fault) == ("Done.", None)
    assert totals(reader) == (50000, 1000, usd)
    assert "{" not in reader.shown


def test_a_call_that_is_killed_is_counted_too(read):
    claude = read("claude", [*printed.claude_request(1), *printed.claude_request(2)[:1]], exit_code=None)
    assert (claude.live, claude.shown) == (1, "Writing it.\nBash: make\n")
    assert totals(claude) == (100000, 1001, SONNET_USD + 0.069015)
    codex = read("codex", [printed.CODEX_START], {printed.CODEX_SESSION: [printed.codex_request()]}, None)
    assert totals(codex) == (50000, 1000, 0.063)


def test_tokens_without_a_known_model_have_no_cost(read):
    (usage,) = read("codex", printed.CODEX_DONE, exit_code=0).used
    assert (usage.input_tokens, usage.cache_read_tokens, usage.usd) == (50000, 30000, None)


def http(status):
    return {"http_connection_failed": {"http_status_code": status}}


BLOCKED = {"type": "error", "message": "The model response was blocked due to safety settings."}
FAULTS = [
    ("claude", printed.claude_error("Not logged in", "authentication_failed", None), {}, 1, "NO_ACCESS"),
    ("claude", printed.claude_error("No credit", "billing_error", 400), {}, 1, "NO_ACCESS"),
    ("claude", printed.claude_error("It may not exist", "model_not_found", 404), {}, 1, "LASTING"),
    (
        "claude",
        printed.claude_error("Flagged", "invalid_request", None, stop_reason="refusal"),
        {},
        1,
        "LASTING",
    ),
    ("claude", printed.claude_error("Request rejected (429)", "rate_limit", 429), {}, 1, "LIMIT"),
    ("claude", printed.claude_error("529 Overloaded", "unknown", 529), {}, 1, "OUTAGE"),
    ("claude", printed.claude_error("Prompt is too long", "invalid_request", 400), {}, 1, None),
    ("claude", printed.claude_result(is_error=True, subtype="error_max_budget_usd"), {}, 1, None),
    ("claude", printed.claude_result("Added: Error: 429, invalid API key. Try again in 5h."), {}, 0, None),
    ("codex", *printed.codex_error("Stopped for review.", "misalignment_policy_violation"), 1, "LASTING"),
    ("codex", *printed.codex_error("You’ve hit your usage limit.", "usage_limit_exceeded"), 1, "LIMIT"),
    (
        "codex",
        *printed.codex_error("Quota exceeded. Check your plan.", "usage_limit_exceeded"),
        1,
        "NO_ACCESS",
    ),
    ("codex", *printed.codex_error("unexpected status", http(401)), 1, "NO_ACCESS"),
    ("codex", *printed.codex_error("unexpected status", http(404)), 1, "LASTING"),
    ("codex", *printed.codex_error("unexpected status", http(503)), 1, "OUTAGE"),
    ("codex", *printed.codex_error("Something new", "other"), 1, "UNEXPLAINED"),
    ("codex", printed.CODEX_DONE[:2], {}, None, "OUTAGE"),
    ("gemini", printed.gemini_error("Check your plan and billing details."), {}, 173, "LIMIT"),
    ("gemini", printed.gemini_error("Incorrect key"), {}, 145, "NO_ACCESS"),
    ("gemini", ["  code: 404", *printed.gemini_error("No such model")], {}, 1, "LASTING"),
    ("gemini", [BLOCKED, {"type": "result", "status": "error"}], {}, 0, "LASTING"),
    ("gemini", ["Please set an Auth method"], {}, 41, "NO_ACCESS"),
    ("gemini", ["  code: 404", *printed.GEMINI_DONE], {}, 0, None),
    ("opencode", [printed.opencode_error("APIError", message="No", statusCode=401)], {}, 1, "NO_ACCESS"),
    ("opencode", [printed.opencode_error("ContentFilterError", message="Blocked")], {}, 1, "LASTING"),
    ("opencode", [printed.opencode_log("AI_APICallError: Overloaded.")], {}, None, "OUTAGE"),
    (
        "opencode",
        [
            printed.opencode_log("ProviderModelNotFoundError: Not found."),
            printed.opencode_error("UnknownError"),
        ],
        {},
        1,
        "LASTING",
    ),
    ("aider", [printed.AIDER_ASKS, "litellm.AuthenticationError: Incorrect"], {}, 0, "NO_ACCESS"),
    ("aider", [printed.AIDER_ASKS, "litellm.NotFoundError: No such model"], {}, 0, "LASTING"),
    ("aider", [printed.AIDER_ASKS, "litellm.RateLimitError: Slow down"], {}, 0, "LIMIT"),
    (
        "aider",
        [printed.AIDER_ASKS, *printed.aider_reply("litellm.RateLimitError: is now caught")],
        {},
        0,
        None,
    ),
]


@pytest.mark.parametrize(("name", "events", "files", "exit_code", "kind"), FAULTS)
def test_a_fault_is_sorted_by_whether_waiting_can_help(read, name, events, files, exit_code, kind):
    fault = read(name, events, files, exit_code).fault
    assert (fault and fault.kind.name) == kind


def test_a_limit_names_its_end(read):
    assert read("claude", printed.claude_limit(time.time() + 7200)).fault.seconds == pytest.approx(
        7260, abs=59
    )
    codex = read("codex", *printed.codex_error("Try again in 2 hours.", "usage_limit_exceeded"))
    opencode = read("opencode", [printed.opencode_log("AI_APICallError: Try again in 2h.")], exit_code=None)
    assert (codex.fault.seconds, opencode.fault.seconds, opencode.waits_in_vain) == (7200, 7200, True)


@pytest.mark.parametrize("name", RECIPES)
def test_events_of_another_shape_are_skipped(read, name):
    kinds = ("result", "assistant", "turn.completed", "message", "step_finish", "error", "tool_use")
    events = [{"type": kind, "message": 3, "part": [], "usage": None, "error": 1} for kind in kinds]
    assert read(name, [*events, {}, "{torn", "[1]", {"event": "message_send", "properties": 1}]).used == []


def test_a_link_or_a_pipe_among_the_session_files_is_not_read(read, tmp_path, tmp_path_factory):
    (outside := tmp_path_factory.mktemp("outside") / "file").write_text(lines([printed.codex_request()]))
    (session := tmp_path / printed.CODEX_SESSION).parent.mkdir(parents=True)
    session.symlink_to(outside)
    os.mkfifo(session.with_name("pipe.jsonl"))
    assert read("codex", [printed.CODEX_START]).used == []


@pytest.mark.parametrize(
    ("exit_code", "output", "kind"),
    [
        (0, "Error: invalid API key. Try again in 5 hours.", None),
        (1, "You've hit your usage limit. Try again in 5 hours.", Kind.LIMIT),
        (1, "Not logged in · Please run /login", Kind.NO_ACCESS),
        (1, "Check your plan and billing details.", Kind.UNEXPLAINED),
        (1, "test_login: 401 Unauthorized\nRetrying\nRetrying\nAPI Error: 529", Kind.UNEXPLAINED),
        (None, "test_login: 401 Unauthorized", Kind.UNEXPLAINED),
        (127, "mine: not found", Kind.LASTING),
    ],
)
def test_any_other_program_is_judged_by_its_exit_code_and_last_lines(exit_code, output, kind):
    fault = fault_of_exit(exit_code, output)
    assert (fault and fault.kind) is kind
