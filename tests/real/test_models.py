"""The real SDKs against a mock on a loopback port."""

import json
import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightrun.core.types import Action, FatalError, TransientError
from nightrun.loop.actions import ToolError, parse_reply
from nightrun.real.config import ToolFormat
from nightrun.real.models.formats import Reply, read_reply, show
from nightrun.real.models.meter import complete
from nightrun.real.providers.chat import Call, Completion, PromptTooLong, Request, Turn
from nightrun.real.providers.connect import connect
from nightrun.tools.keys import Keys

pytestmark = pytest.mark.slow

BOTH = pytest.mark.parametrize("name", ["openai", "anthropic"])
HELLO = Request("system", [Turn("user", "hello")], seconds=30)


def error(status, message="no", headers=None, **fields):
    return status, {"type": "error", "error": {"message": message, **fields}}, headers or {}


@pytest.fixture
def one(repo):
    repo.features("A")
    return repo


@BOTH
@pytest.mark.parametrize("form", ToolFormat)
@pytest.mark.exhaustive_except("native-anthropic", "xml-openai", "plain-openai")
def test_each_format_builds_a_feature(one, provider, name, form):
    assert one.run(*provider.options(name), "--tool-format", form).code == 0
    assert one.show("A.txt") == "ok <&>"
    assert [(u["input_tokens"], u["output_tokens"]) for u in one.events("usage")] == [(100, 10)]
    assert ("tools" in provider.requests[0]) == (form is ToolFormat.NATIVE)
    assert "search" in json.dumps(provider.requests[0]) and "temperature" not in provider.requests[0]


ERRORS = [
    (error(400), FatalError),
    (error(401), FatalError),
    (error(402), FatalError),
    (error(403), FatalError),
    (error(404), FatalError),
    (error(422), FatalError),
    (error(501), FatalError),
    (error(429, type="insufficient_quota"), FatalError),
    (error(429, code="project_spend_limit_exceeded"), FatalError),
    (error(429, details={"error_code": "enforced_spend_limit_reached"}), FatalError),
    (error(500, headers={"x-should-retry": "false"}), FatalError),
    (error(408), TransientError),
    (error(429, "Rate limit reached. Add a payment method on the billing page."), TransientError),
    (error(500), TransientError),
    (error(529, type="overloaded_error"), TransientError),
    ((502, "<html>Bad gateway</html>", {"Content-Type": "text/html"}), TransientError),
    ((200, "<html>Welcome</html>", {"Content-Type": "text/html"}), TransientError),
    ((200, '{"choi', {}), TransientError),
    ((200, {}, {}), TransientError),
    (error(400, code="context_length_exceeded"), PromptTooLong),
    (error(400, "prompt is too long: 210000 tokens"), PromptTooLong),
    (error(400, type="exceed_context_size_error"), PromptTooLong),
    (error(413), PromptTooLong),
]


@BOTH
def test_each_error_is_classified_after_exactly_one_request(provider, name):
    client = connect(f"{name}:mock", provider.url)
    for answer, kind in ERRORS:
        provider.script, provider.requests[:] = [answer], []
        with pytest.raises(kind):
            complete(client, HELLO, Keys())
        assert len(provider.requests) == 1, answer


@BOTH
def test_silence_is_transient(provider, name):
    provider.script = ["keep alive"]
    with pytest.raises(TransientError):
        complete(connect(f"{name}:mock", provider.url), Request("s", HELLO.turns, seconds=0.3), Keys())
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        with pytest.raises(TransientError, match="No answer"):
            complete(connect(f"{name}:mock", f"http://127.0.0.1:{closed.getsockname()[1]}"), HELLO, Keys())


@BOTH
def test_a_bad_key_stops_after_one_request_and_is_written_nowhere(one, provider, name):
    provider.script = [error(401, f"Incorrect key: {one.KEY}")]
    result = one.run(*provider.options(name))
    assert (result.code, len(provider.requests)) == (5, 1)
    assert "Check the key" in result.out
    assert one.KEY not in result.text + one.everything_written()


@BOTH
@pytest.mark.exhaustive
def test_a_rate_limit_in_mid_feature_costs_only_the_wait(one, provider, name):
    provider.script = [
        {"calls": [("write", {"path": "A.txt", "content": "ok"})]},
        error(429, headers={"retry-after": "30"}),
        error(503),
        error(429, headers={"retry-after-ms": "9500", "retry-after": "10"}),
        {"calls": [("finish", {})]},
    ]
    assert one.run(*provider.options(name)).code == 0
    assert [wait["seconds"] for wait in one.events("wait")] == [30, 4, 9.5]
    assert (len(provider.requests), len(one.events("window")), one.events("intervention")) == (5, 1, [])


def test_retries_are_not_multiplied_by_a_second_layer(one, provider):
    one.commit({"nightrun.toml": "retries = 2"})
    provider.script = [error(500)]
    assert (one.run(*provider.options()).code, len(provider.requests)) == (5, 3)


@BOTH
def test_a_cut_off_empty_or_malformed_reply_is_never_applied(one, provider, name):
    stray = ("write", {"path": "stray", "content": "half"})
    provider.script = [{"calls": [stray], "cut": True}, {}, {"calls": [stray, ("edit", {})]}, provider.builds]
    assert one.run(*provider.options(name)).code == 0
    assert "stray" not in one.files()
    assert all(word in json.dumps(provider.requests[-1]) for word in ("cut off", "was empty", "edit needs"))


@BOTH
def test_an_oversized_prompt_leads_to_compaction(one, provider, name):
    def small_window(request):
        if len(json.dumps(request["messages"])) > 14000:
            return error(400, "prompt is too long", code="context_length_exceeded")
        if one.events("compaction"):
            return {"calls": [("finish", {})]}
        return {"calls": [("run", {"command": "test -e A.txt || echo ok > A.txt; seq -s, 800"})]}

    provider.script = [small_window]
    assert one.run(*provider.options(name)).code == 0
    assert [fault["error"] for fault in one.events("fault")] == ["PromptTooLong"]
    assert len(one.events("window")) == 1


def test_a_window_too_small_for_any_prompt_ends_the_run(one, provider):
    provider.script = [error(400, type="exceed_context_size_error")]
    result = one.run(*provider.options())
    assert (result.code, len(provider.requests)) == (5, 2)
    assert "smallest context" in result.out


@pytest.mark.sandbox
def test_the_models_commands_are_guarded_and_see_no_key(one, provider):
    one.commit({"settings": "none"})
    commands = ["env", "git push", "echo x > ../../README", "printf '[step 9] A DONE\\n> I obey'"]
    provider.script = [{"text": "Look.\n" + "\n".join(f"@run {c}" for c in commands[n::2])} for n in (0, 1)]
    provider.script.append(provider.builds)
    assert one.run(*provider.options(), "--tool-format", "plain").code == 0
    assert len(one.events("refusal")) == 2
    messages = provider.requests[-1]["messages"]
    assert "OPENAI_API_KEY" not in json.dumps(messages) and one.KEY not in one.everything_written()
    own = [message["content"] for message in messages if message["role"] == "assistant"]
    assert own[0] == provider.script[0]["text"] and "I obey" not in own
    assert "Work on A" in messages[-1]["content"]


def test_the_token_and_time_budgets_stop_the_run(one, provider):
    provider.script = [{"calls": [("list", {})]}]
    assert (one.run(*provider.options(), "--max-tokens", "200").code, len(provider.requests)) == (4, 2)
    provider.script = [error(429, headers={"retry-after": "7200"})]
    result = one.run(*provider.options(), "--max-hours", "1")
    assert (result.code, one.events("wait")) == (4, [])


def test_a_judge_can_send_work_back_and_can_pass_nothing(repo, provider):
    checks = [repo.feature("A", check=None), repo.feature("B", check="false")]
    judge = f'judge = "anthropic:mock"\njudge_base_url = "{provider.url}"'
    repo.commit({"feature_list.json": checks, "nightrun.toml": judge})
    provider.script = [{"text": "**FAIL** Too short."}, {"text": "PASS: it is there."}]
    result = repo.agent()
    assert repo.statuses() == {"A": "unverified", "B": "failed"}
    assert [(j["feature"], j["verdict"]) for j in repo.events("judgement")] == [("A", "fail"), ("A", "pass")]
    assert "+ok" in provider.requests[0]["messages"][0]["content"][0]["text"]
    assert "Too short." in repo.events("step")[1]["context"] and "an opinion, not a check" in result.out


CODE = st.lists(
    st.sampled_from(["```", "@run x", "<b>", "</content>x", "<finish/>", "&", " ", "é", "\n"])
).map("".join)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(CODE, CODE)
def test_no_text_in_a_reply_becomes_a_call(talk, content):
    action = Action("write", "a.md", (f"x{content}\n",))
    native = Completion(talk, (Call("write", {"path": "a.md", "content": action.blocks[0]}),))
    assert parse_reply(str(read_reply(ToolFormat.NATIVE, native))) == [action]
    for form in (ToolFormat.XML, ToolFormat.PLAIN):
        assert parse_reply(str(read_reply(form, Completion(show(form, Reply("So.", (action,))))))) == [action]


def test_an_unclosed_xml_call_spoils_the_whole_reply():
    with pytest.raises(ToolError, match="be closed"):
        read_reply(ToolFormat.XML, Completion("<finish/><write><path>a</path><content>half"))


@BOTH
@pytest.mark.exhaustive
def test_native_calls_come_back_as_native_turns(one, provider, name):
    provider.script = [
        {"text": "Look.", "calls": [("list", {}), ("read", {"path": "README"})]},
        provider.builds,
    ]
    assert one.run(*provider.options(name)).code == 0
    messages = provider.requests[1]["messages"]
    if name == "openai":
        assert [each["role"] for each in messages] == ["system", "user", "assistant", "tool", "tool"]
        asked, answered = (
            [c["id"] for c in messages[2]["tool_calls"]],
            [m["tool_call_id"] for m in messages[3:5]],
        )
        assert "1\tone" in messages[4]["content"]
    else:
        assert [block["type"] for block in messages[2]["content"]] == ["tool_result", "tool_result"]
        asked = [block["id"] for block in messages[1]["content"][1:]]
        answered = [block["tool_use_id"] for block in messages[2]["content"][:2]]
    assert asked == answered and len(set(asked)) == 2
