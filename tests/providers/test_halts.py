"""Answers after which waiting cannot help, and answers that are too large."""

import json
from dataclasses import replace

import pytest

from nightrun.core.types import FatalError, HarnessError
from nightrun.real.providers import wire
from nightrun.real.providers.chat import WITHHELD, LostReply, PromptTooLong, SafetyStop, Turn
from nightrun.real.providers.connect import connect
from nightrun.real.providers.failures import classify

from .services import BUILD, HELLO, LOOK, Anthropic, DeepSeek, Ollama, OpenAI, sse

pytestmark = pytest.mark.slow

CHAT = pytest.mark.parametrize("service", [DeepSeek], indirect=True)
OVER_THE_RATE = {
    "error": {
        "code": "rate_limit_exceeded",
        "message": "Request too large for m in organization o on tokens per min (TPM): Limit 30000.",
    }
}


def failed(code):
    error = {
        "code": code,
        "type": None,
        "message": "Stopped.",
        "misalignment": {"detailed_explanation": "Why."},
    }
    return sse([{"type": "response.failed", "response": {"status": "failed", "output": [], "error": error}}])


@pytest.mark.parametrize("service", [OpenAI], indirect=True)
def test_a_safety_stop_is_never_sent_again(service, night):
    for code, kind in [("bio_policy", SafetyStop), ("data_residency_mismatch", FatalError)]:
        service.script = [failed(code)]
        with pytest.raises(kind):
            service.client.complete(HELLO)
    service.requests.clear()
    service.script = [LOOK, failed("misalignment_policy_violation")]
    end = night(retries=5)[-1]
    assert (end["outcome"], len(service.requests)) == ("crashed", 2)
    assert "misalignment_policy_violation" in end["reason"] and "Why." in end["reason"]


@pytest.mark.parametrize("service", [Anthropic], indirect=True)
def test_three_refusals_in_a_row_halt_with_the_reason(service, night):
    details = {"type": "refusal", "category": "cyber", "explanation": "It could be an exploit."}
    refusal = sse([{"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": details}}])
    service.script = [refusal, refusal, LOOK, refusal]
    end = night()[-1]
    assert (end["outcome"], len(service.requests)) == ("crashed", 6)
    assert "for A" in end["reason"] and "cyber: It could be an exploit." in end["reason"]
    assert "Do less" not in json.dumps(service.requests)


@CHAT
def test_a_chat_servers_refusal_keeps_its_reason(service):
    for choice in (
        {"message": {"refusal": "PROHIBITED"}},
        {"message": {}, "finish_reason": "content_filter: PROHIBITED"},
    ):
        service.script = [(200, {"choices": [choice]})]
        answer = service.client.complete(HELLO)
        assert (answer.unfinished, answer.refusal.strip()) == (WITHHELD, "PROHIBITED")


@CHAT
def test_a_request_over_the_rate_limit_is_made_smaller_and_then_halts(service, night):
    service.script = [LOOK, (429, OVER_THE_RATE)]
    events = night(retries=5)
    assert [request["max_tokens"] for request in service.requests[1:4]] == [32_000, 16_000, 8000]
    assert events[-1]["outcome"] == "crashed" and "rate limit" in events[-1]["reason"]
    assert len(service.requests) < 10 and not any(event["kind"] == "wait" for event in events)


def test_geminis_words_for_a_long_prompt_are_known():
    message = "The input token count (1200293) exceeds the maximum number of tokens allowed (1048576)."
    assert isinstance(classify(400, [{"error": {"message": message}}], {}), PromptTooLong)


@pytest.mark.parametrize("service", [Ollama], indirect=True)
def test_ollama_is_given_its_window_and_never_a_prompt_that_it_would_cut(service, monkeypatch):
    connect("ollama:m", f"{service.url}/v1").complete(HELLO)
    assert (service.requests[0]["options"]["num_ctx"], service.requests[0]["truncate"]) == (32_768, False)
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", "1000")
    client = connect("ollama:m", service.url)
    with pytest.raises(PromptTooLong, match="1,000 tokens"):
        client.complete(replace(HELLO, turns=[Turn("user", "x" * 4000)]))
    service.script = [(400, {"error": "the input length exceeds the context length"})]
    with pytest.raises(PromptTooLong):
        client.complete(HELLO)
    assert [request["options"]["num_ctx"] for request in service.requests[1:]] == [1000]
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", "32k")
    with pytest.raises(HarnessError, match="not a number"):
        connect("ollama:m", service.url)


@pytest.mark.parametrize("service", [DeepSeek, Anthropic, Ollama], indirect=True)
def test_an_answer_past_the_limits_is_dropped(service, monkeypatch):
    monkeypatch.setattr(wire, "LONGEST_REPLY", 10_000)
    monkeypatch.setattr(wire, "LONGEST_STREAM", 100_000)
    stream, long = service.send([])[2], "x" * 20_000
    service.thought_size = 15_000  # it comes in two halves, each within the limit for a line
    for answer in (
        (200, {"text": long}),
        (500, long),
        (200, f"data: {long}", stream),
        service.send([{"padding": "x" * 5000}] * 30),
        LOOK,
    ):
        service.script = [answer]
        with pytest.raises(LostReply, match="is longer than"):
            service.client.complete(HELLO)


@CHAT
@pytest.mark.exhaustive
def test_a_reply_far_over_its_limit_is_not_applied_or_logged(service, night):
    service.thinking_tokens = 0
    service.script = [[("write", {"path": "a", "content": "x" * 20_000})], [("list", {})] * 51, BUILD]
    events = night(reply_tokens=1000)
    faults = [event["reason"] for event in events if event["kind"] == "fault"]
    assert "cut off" in faults[0] and "more than 50 calls" in faults[1]
    assert events[-1]["outcome"] == "done" and "x" * 1000 not in json.dumps(events)
