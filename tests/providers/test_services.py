"""Nights and single requests against mocks that keep each service's rules."""

import json
from functools import reduce
from operator import getitem

import pytest

from nightrun.core.types import FatalError, ModelError, Outcome, TransientError
from nightrun.real.providers.chat import Call, PromptTooLong
from nightrun.real.providers.connect import connect

from .services import (
    BUILD,
    HELLO,
    LOOK,
    Anthropic,
    DeepSeek,
    Gemini,
    Mistral,
    Ollama,
    OpenAI,
    OpenRouter,
    sse,
)

pytestmark = pytest.mark.slow

ALL = pytest.mark.parametrize(
    "service", [OpenAI, Anthropic, DeepSeek, Gemini, Mistral, OpenRouter, Ollama], indirect=True
)
APIS = pytest.mark.parametrize("service", [OpenAI, Anthropic, DeepSeek], indirect=True)
CHAT = pytest.mark.parametrize("service", [DeepSeek], indirect=True)


def finished(events):
    return events[-1]["outcome"] == Outcome.DONE


@ALL
@pytest.mark.exhaustive_except("OpenAI", "Anthropic", "Gemini", "Ollama")
def test_reasoning_goes_back_as_it_came(service, night):
    long = [("write", {"path": "long", "content": "x" * 5000})]  # more than the transcript quotes
    service.script = [LOOK, LOOK, long, BUILD]
    events = night()
    assert finished(events)
    assert [service.thoughts_in(each) for each in service.requests] == [[], [1], [1, 2], [1, 2, 3]]
    assert len(service.refusals) == (1 if isinstance(service, Mistral) else 0)  # each rule is learnt once
    assert {(e["input_tokens"], e["output_tokens"]) for e in events if e["kind"] == "usage"} == {(100, 10)}


@pytest.mark.parametrize("service", [OpenAI, Anthropic, DeepSeek, Gemini], indirect=True)
@pytest.mark.exhaustive
def test_compaction_and_long_reasoning_break_no_rule(service, night):
    service.thought_size = 1500
    service.script = [[("run", {"command": f"seq -s, {n} 300"})] for n in range(10)] + [BUILD]
    events = night(context_limit=4000)
    assert finished(events) and not service.refusals
    assert any(event["kind"] == "compaction" for event in events)
    assert max(len(service.thoughts_in(each)) for each in service.requests) in (2, 3)


@APIS
@pytest.mark.exhaustive_except("OpenAI")
def test_replies_that_keep_being_cut_off_name_the_setting(service, night):
    events = night(reply_tokens=8000)
    assert len(service.requests) == 5 and "`reply_tokens`" in events[-1]["reason"]


@CHAT
def test_the_model_is_told_of_a_call_that_the_server_could_not_parse(service, night):
    service.script = [(500, {"error": {"message": "error parsing tool call: raw='{', err=EOF"}}), BUILD]
    assert finished(night())
    assert "could not parse" in service.requests[1]["messages"][-1]["content"]


@APIS
def test_a_model_with_a_lower_reply_limit_still_works(service):
    service.most_tokens = 16_384
    assert service.client.complete(HELLO).calls == service.client.complete(HELLO).calls != ()
    assert len(service.refusals) == 1


def test_only_openais_own_host_gets_the_responses_api_unasked():
    urls = ["", "https://api.openai.com/v1", "https://eu.api.openai.com/v1", "http://localhost:1/v1"]
    kinds = [type(connect("openai:m", url)).__name__ for url in urls]  # connecting sends nothing
    assert kinds == ["OpenAIResponses"] * 3 + ["OpenAIChat"]


@APIS
def test_an_error_inside_a_200_keeps_its_cause(service):
    for error, kind in [
        ({"code": 402, "message": "the cause"}, FatalError),
        ({"code": 502, "message": "Provider error", "metadata": {"raw": "the cause"}}, TransientError),
        ({"type": "overloaded_error", "message": "the cause"}, TransientError),
        ({"type": "authentication_error", "message": "the cause"}, FatalError),
        ({"code": "context_length_exceeded", "message": "the cause"}, PromptTooLong),
        ("the cause", TransientError),
    ]:
        for answer in ((200, {"error": error}), sse([{"error": error}])):
            service.script = [answer]
            with pytest.raises(kind, match="the cause"):
                service.client.complete(HELLO)


@CHAT
def test_no_balance_in_a_429_is_no_rate_limit(service):
    for words, kind in [
        ("余额不足或无可用资源包,请充值。", FatalError),
        ("Your account is suspended due to insufficient balance", FatalError),
        ("您当前使用该API的并发数过高，请降低并发", TransientError),
        ("You exceeded your current quota, please check your plan and billing details", TransientError),
    ]:
        service.script = [(429, {"error": {"message": words}})]
        with pytest.raises(kind):
            service.client.complete(HELLO)


def events_of(service):
    return list(service.stream({"stream_options": {}}, "thought", [("a", "read", '{"path": "b"}')], False))


@APIS
def test_a_torn_stream_is_never_taken_for_a_reply(service):
    events = events_of(service)
    ends = next(n for n, each in enumerate(events) if any(w in str(each) for w in ("_reason", "completed")))
    for length in range(ends + 1):
        service.script = [sse(events[:length])]
        with pytest.raises(TransientError, match="stream ended"):
            service.client.complete(HELLO)
    service.script = [sse(events)]
    assert service.client.complete(HELLO).calls == (Call("read", {"path": "b"}),)


def places(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield path, key
        yield from places(value[key], (*path, key))


@APIS
@pytest.mark.exhaustive
def test_no_shape_of_reply_gives_another_error_or_type(service):
    answers = [(200, body) for body in ("[" * 100_000, "null", '{"choices": {"a": 1}}', '{"output": 3}')]
    for path, key in places(events_of(service)):
        for odd in (None, -1, "\ud800", [{}]):
            events = events_of(service)
            reduce(getitem, path, events)[key] = odd
            answers.append(sse(events))
    for answer in answers:
        service.script = [answer]
        try:
            reply = service.client.complete(HELLO)
        except ModelError:
            continue
        assert all(count is None or count >= 0 for count in (reply.input_tokens, reply.output_tokens))
        assert "\\ud800" not in repr(reply) and isinstance(reply.text, str)
        assert all(isinstance(call.name, str) for call in reply.calls)


@CHAT
def test_plain_json_with_counts_as_strings_is_read(service):
    usage = {"prompt_tokens": "12", "completion_tokens": "many"}
    service.script = [(200, {"choices": [{"message": {"content": "hi"}}], "usage": usage})]
    reply = service.client.complete(HELLO)
    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("hi", 12, None)


@CHAT
def test_a_server_that_refuses_streams_is_asked_without(service):
    refusal = {"error": {"message": "Your organization must be verified to stream this model."}}
    service.script = [(400, refusal), (200, {"choices": [{"message": {"content": "hi"}}]})]
    assert service.client.complete(HELLO).text == "hi"
    assert not service.requests[1]["stream"] and "stream_options" not in service.requests[1]


@CHAT
def test_a_server_that_refuses_its_own_reasoning_gets_none(service, night):
    refusal = {"error": {"message": "property 'reasoning_content' is unsupported"}}
    service.check_message = lambda *_: None
    service.script = [LOOK, (400, refusal), BUILD]
    assert finished(night())
    assert ["reasoning_content" in json.dumps(each) for each in service.requests] == [False, True, False]
