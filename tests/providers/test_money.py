"""The limit in dollars: what is counted, at which price, and when a night ends."""

import json
import socket
from contextlib import suppress
from dataclasses import replace

import pytest

from nightrun.core.types import ModelError, Stop
from nightrun.real.config import Config
from nightrun.real.models.budget import Budget
from nightrun.real.models.meter import Metered, price_notice
from nightrun.real.models.prices import Usage, find_price
from nightrun.real.providers.chat import Completion, Turn
from nightrun.real.providers.connect import connect
from nightrun.tools.keys import Keys

from .services import HELLO, Anthropic, DeepSeek, OpenAI, sse

pytestmark = pytest.mark.slow

CHAT = pytest.mark.parametrize("service", [DeepSeek], indirect=True)
SONNET = "claude-sonnet-4-5"  # dollars for a million tokens: 3 in, 15 out, 0.30 read, 3.75 or 6 written


def used(provider, request=HELLO):
    """Send one request, and return what was counted."""
    counted = []
    with suppress(ModelError):
        Metered(provider, Keys(), Budget(Config()), counted.append).complete(request)
    return counted


def listing(**usage):
    message = {"tool_calls": [{"function": {"name": "list", "arguments": "{}"}}], "reasoning_content": ""}
    return 200, {"choices": [{"message": message}], "usage": usage}


def test_a_price_is_found_by_the_address_or_the_name():
    assert find_price(f"openai:{SONNET}", "https://gateway.invalid/v1").model.id == SONNET
    assert find_price("openai:deepseek-chat", "https://api.deepseek.com").provider.id == "deepseek"
    assert find_price("openai:mock") is find_price("ollama:gpt-oss-20b") is None
    # An agent's total is made of many prompts, so the higher rate for a long prompt does not apply.
    assert find_price(SONNET).of_requests(Usage(2_000_000, 0)) == pytest.approx(6, rel=0.001)


@pytest.mark.parametrize("service", [Anthropic], indirect=True)
def test_cache_reads_and_writes_have_their_own_prices(service):
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 100_000, "cache_creation_input_tokens": 10_000}
    usage["output_tokens"] = 100
    for_an_hour = usage | {"cache_creation": {"ephemeral_1h_input_tokens": 10_000}}
    service.script = [(200, {"content": [], "usage": each}) for each in (usage, for_an_hour)]
    client = connect(f"anthropic:{SONNET}", service.url)
    assert used(client) == [Usage(111_000, 100, 100_000, 10_000, pytest.approx(0.072))]
    assert used(client)[0].usd == pytest.approx(0.0945)


@pytest.mark.parametrize("service", [OpenAI], indirect=True)
def test_the_responses_api_reports_its_cache(service):
    details = {"cached_tokens": 70, "cache_write_tokens": 20}
    usage = {"input_tokens": 100, "output_tokens": 5, "input_tokens_details": details}
    service.script = [(200, {"output": [], "usage": usage})]
    assert used(service.client) == [Usage(100, 5, 70, 20)]


@CHAT
def test_each_chat_servers_own_counts_are_read(service):
    counts = {"prompt_tokens": 100, "completion_tokens": 5}
    details = {"prompt_tokens_details": {"cached_tokens": 70, "cache_write_tokens": 20}}
    own_key = {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}
    for provider, more, expected in [
        ("gemini", {"total_tokens": 905}, Usage(100, 805)),
        ("deepseek", {"prompt_cache_hit_tokens": 64}, Usage(100, 5, 64)),
        ("openrouter", details | {"cost": 0.25}, Usage(100, 5, 70, 20, 0.25)),
        ("openrouter", own_key, Usage(100, 5, usd=5.25)),
        ("openrouter", {"cost": -1}, Usage(100, 5)),
    ]:
        service.script = [listing(**counts, **more)]
        assert used(connect(f"{provider}:mock", service.url)) == [expected]


@CHAT
def test_a_request_counts_if_it_may_have_been_paid_for(service):
    client = connect(f"openai:{SONNET}", service.url)
    request = replace(HELLO, turns=[Turn("user", "word" * 10_000)])
    word, error = {"choices": [{"delta": {"content": "a"}}]}, {"error": {"code": 500}}
    for answer in (
        sse([word]),
        sse([word] * 5 + [error]),
        (504, "Gateway timeout"),
        (200, '{"cho'),
        listing(),
    ):
        service.script = [answer]
        (usage,) = used(client, request)
        assert usage.estimated and usage.input_tokens >= 10_000 and usage.usd >= 0.03
    for answer in ((429, error), (500, error), (401, error), sse([error])):
        service.script = [answer]
        assert used(client, request) == []
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        client = connect("openai:mock", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert used(client) == []  # the connection is refused
        silent.listen()
        assert len(used(client, replace(HELLO, seconds=0.2))) == 1


def test_tokens_are_limited_by_default_only_where_no_price_is_known():
    for settings, usd, stops in [({}, None, True), ({}, 1, False), ({"max_tokens": 9_000_000}, 1, True)]:
        budget = Budget(Config(**settings))
        budget.add(Usage(9_000_000, 0, usd=usd))
        assert ("tokens" in budget.used_up) == stops


def test_a_users_own_provider_may_state_its_cost():
    class Own:
        def complete(self, request):
            return Completion("hi", usd=15)

    provider = Metered(Own(), Keys(), Budget(Config()))
    assert "5,000,000 tokens" in price_notice(Own(), provider.budget)
    with pytest.raises(Stop, match=r"\$20.00 is used up: \$30.00"):
        for _ in range(3):
            provider.complete(HELLO)


@CHAT
def test_a_night_ends_at_max_usd_and_only_a_killed_run_passes_its_spending_on(
    service, night, tmp_path, capsys
):
    service.client = connect(f"openai:{SONNET}", service.url)
    service.script = [listing(prompt_tokens=100_000, completion_tokens=0)]
    events = night(max_usd=1)
    assert (events[-1]["outcome"], len(service.requests)) == ("budget", 4) and "$1.00" in events[-1]["reason"]
    assert [(e["feature"], e["usd"]) for e in events if e["kind"] == "usage"] == [("A", 0.3)] * 4
    assert "$0.70 of $1.00 is left." in json.dumps(service.requests[1])
    assert "No price" not in capsys.readouterr().out

    log = tmp_path / ".git/nightrun/events.jsonl"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:-1]))  # as a kill leaves it
    night(max_usd=1.4)
    assert len(service.requests) == 5 and "$0.20 of $1.40 is left" in capsys.readouterr().out
    night(max_usd=0.5)
    assert len(service.requests) == 7


@CHAT
@pytest.mark.exhaustive
def test_retries_of_broken_streams_end_at_max_usd(service, night):
    service.client = connect(f"openai:{SONNET}", service.url)
    service.script = [listing(), sse([{"choices": []}])]
    events = night(max_usd=0.05, retries=50)
    assert events[-1]["outcome"] == "budget" and "$0.05" in events[-1]["reason"]
    assert len(service.requests) == sum(event["kind"] == "usage" for event in events)
