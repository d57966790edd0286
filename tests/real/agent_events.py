"""What the named agents print, in the shapes that they gave against benchmarks/mock_providers.py.

Fields that nightrun does not read are left out. Each request uses 50,000 input tokens, of which 30,000 come
from the cache, and 1,000 output tokens.
"""

import json

SONNET = "claude-sonnet-4-5"
SONNET_USD = 0.084  # for one request
THREAD = "01a2c678-90bf"
CODEX_SESSION = "sessions/2026/12/30/rollout-01a2c678-90bf.jsonl"
GEMINI_SESSION = "tmp/work/chats/session-2026-12-30T10-25-a7eb1ce3.jsonl"


def lines(events):
    return "".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in events)


def claude_request(number, model=SONNET, text="Writing it."):
    usage = {"input_tokens": 20000, "cache_read_input_tokens": 30000, "output_tokens": 1}
    message = {"id": f"msg_{number}", "model": model, "usage": usage}
    content = [
        {"type": "text", "text": text},
        {"type": "tool_use", "name": "Bash", "input": {"command": "make"}},
    ]
    delta = {"type": "message_delta", "usage": {"output_tokens": 1000}}
    return [
        {"type": "stream_event", "event": {"type": "message_start", "message": message}},
        {"type": "assistant", "message": {**message, "content": content}},
        {"type": "stream_event", "event": delta, "api_message_id": message["id"]},
    ]


def claude_result(text="Done.", requests=1, model=SONNET, usd=SONNET_USD, **more):
    used = {
        "inputTokens": 20000 * requests,
        "outputTokens": 1000 * requests,
        "cacheReadInputTokens": 30000 * requests,
        "cacheCreationInputTokens": 0,
        "costUSD": usd,
    }
    result = {"type": "result", "subtype": "success", "is_error": False, "api_error_status": None}
    return [
        result | {"result": text, "total_cost_usd": usd, "modelUsage": {model: used} if usd else {}} | more
    ]


def claude_error(text, error, status, **more):
    usage = {"input_tokens": 0, "output_tokens": 0}
    message = {
        "id": "c3a0",
        "model": "<synthetic>",
        "usage": usage,
        "content": [{"type": "text", "text": text}],
    }
    result = claude_result(text, usd=0, is_error=True, api_error_status=status, **more)
    return [{"type": "assistant", "message": message, "error": error}, *result]


def claude_limit(resets_at):
    event = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": resets_at}}
    return [event, *claude_error("You've hit your 5-hour limit", "rate_limit", 429)]


CODEX_TOKENS = {"input_tokens": 50000, "cached_input_tokens": 30000, "output_tokens": 1000}
CODEX_START = {"type": "thread.started", "thread_id": THREAD}
CODEX_DONE = [
    CODEX_START,
    {"type": "error", "message": "Reconnecting... 2/5 (stream disconnected before completion)"},
    {"type": "item.completed", "item": {"type": "agent_message", "text": "Done."}},
    {"type": "turn.completed", "usage": CODEX_TOKENS},
]


def codex_request(session=THREAD):
    payload = {"thread_id": session, "session_id": session, "model": "gpt-4.1", "usage": CODEX_TOKENS}
    return {"type": "token_usage_record", "payload": payload}


def codex_error(words, code):
    """Return the output, and the session files."""
    ending = {"type": "task_complete", "error": {"message": words, "codex_error_info": code}}
    failed = {"type": "turn.failed", "error": {"message": words}}
    return [CODEX_START, failed], {CODEX_SESSION: [{"type": "event_msg", "payload": ending}]}


GEMINI_START = {"type": "init", "session_id": "a7eb1ce3-6f1d"}
GEMINI_REQUEST = {
    "id": "36a0",
    "model": "gemini-3.1-pro-preview",
    "tokens": {"input": 50000, "cached": 30000, "total": 51000},
}
GEMINI_DONE = [
    GEMINI_START,
    {"type": "message", "role": "user", "content": "The prompt"},
    {"type": "message", "role": "assistant", "content": "Writing it."},
    {"type": "tool_use", "tool_name": "run_shell_command", "parameters": {"command": "make"}},
    {"type": "message", "role": "assistant", "content": "Do"},
    {"type": "message", "role": "assistant", "content": "ne."},
    {
        "type": "result",
        "status": "success",
        "stats": {
            "models": {
                "gemini-3.1-pro-preview": {"total_tokens": 51000, "input_tokens": 50000, "cached": 30000}
            }
        },
    },
]


def gemini_error(words):
    return [
        GEMINI_START,
        {"type": "result", "status": "error", "error": {"message": f"[API Error: {words}]"}},
    ]


OPENCODE_TOKENS = {"input": 20000, "output": 900, "reasoning": 100, "cache": {"write": 0, "read": 30000}}
OPENCODE_DONE = [
    {"type": "text", "part": {"text": "Done."}},
    {"type": "step_finish", "part": {"tokens": OPENCODE_TOKENS, "cost": SONNET_USD}},
]


def opencode_error(name, **details):
    return {"type": "error", "error": {"name": name, "data": details}}


def opencode_log(error):
    return f'timestamp=2026-12-30T10:28:50.884Z level=ERROR message="stream error" error.error="{error}"'


AIDER_ASKS = {"event": "message_send_starting", "properties": {}}


def aider_reply(text):
    used = {"prompt_tokens": 50000, "completion_tokens": 1000, "cost": 0.063}
    return [text, "Tokens: 50k sent, 1.0k received.", {"event": "message_send", "properties": used}]
