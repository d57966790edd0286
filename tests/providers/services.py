"""Each service on a loopback port: it streams as the real one does, and refuses what that is known to."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from nightrun.real.providers.chat import Request, Turn

HELLO = Request("system", [Turn("user", "hello")], seconds=30)
LOOK = [("list", {}), ("read", {"path": "feature_list.json"})]
BUILD = [("write", {"path": "A.txt", "content": "ok\n"}), ("finish", {})]


class Refused(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Refused(message)


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def sse(events):
    lines = (f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)
    return 200, ": waiting\n\n" + "".join(lines), "text/event-stream"


class Service:
    """Plays a script of replies, each a list of calls or a raw answer. The last one repeats."""

    provider, path, limit_name = "openai", "/chat/completions", "max_tokens"
    model = "mock"
    most_tokens, thinking_tokens, thought_size = 64_000, 10_000, 1

    def __init__(self):
        self.script, self.requests, self.refusals, self.given = [], [], [], {}
        self.headers = []
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                service.headers.append({name.lower(): value for name, value in self.headers.items()})
                status, body, *kind = service.answer(self.path, request)
                self.send_response(status)
                self.send_header("Content-Type", kind[0] if kind else "application/json")
                self.send_header("Location", f"{service.url}/elsewhere")
                self.end_headers()
                with contextlib.suppress(ConnectionError):  # the client drops an answer that is too long
                    self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, path, request):
        try:
            require(path.endswith(self.path), "Function tools are not supported on this endpoint.")
            limit = request.get("options", request)[self.limit_name]
            require(limit <= self.most_tokens, f"{self.limit_name} is too large: {limit}.")
            self.check(request)
        except Refused as refusal:
            self.refusals.append(str(refusal))
            return 400, {"error": {"type": "invalid_request_error", "message": str(refusal)}}
        self.requests.append(request)
        item = self.script[min(len(self.requests), len(self.script)) - 1]
        item = item() if callable(item) else item
        if isinstance(item, tuple):
            return item
        assert request["stream"], "This mock only streams its own replies."
        step = len(self.requests)
        calls = [(f"id{step:04}{n:03}", name, json.dumps(given)) for n, (name, given) in enumerate(item)]
        thought = f"thought-{step}-" + "x" * self.thought_size
        self.given[thought] = request, calls
        return self.send(self.stream(request, thought, calls, cut=limit < self.thinking_tokens))

    def send(self, events):
        return sse(events)

    def thoughts_in(self, request):
        return [int(step) for step in re.findall(r"thought-(\d+)-", json.dumps(request))]


class Chat(Service):
    def check(self, request):
        waiting = []
        for before, message in zip(request["messages"], request["messages"][1:], strict=False):
            if message["role"] == "tool":
                require(waiting and waiting.pop(0) == message["tool_call_id"], "No such tool call.")
                continue
            require(not waiting, "A tool call has no result.")
            waiting = [call["id"] for call in message.get("tool_calls", ())]
            self.check_message(before, message)

    def stream(self, request, thought, calls, cut):
        deltas = [*self.think(thought), *([] if cut else self.call(thought, calls))]
        for delta in deltas:
            yield {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
        yield {"choices": [{"index": 0, "delta": {}, "finish_reason": "length" if cut else "tool_calls"}]}
        if "stream_options" in request or isinstance(self, Mistral):
            yield {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
        yield "[DONE]"

    def call(self, thought, calls):
        for index, (name, tool, arguments) in enumerate(calls):
            yield {
                "tool_calls": [{"index": index, "id": name, "type": "function", "function": {"name": tool}}]
            }
            for half in halves(arguments):
                yield {"tool_calls": [{"index": index, "function": {"arguments": half}}]}


class DeepSeek(Chat):
    def think(self, thought):
        return [{"content": None, "reasoning_content": half} for half in halves(thought)]

    def check_message(self, before, message):
        if message["role"] == "assistant":
            known = message.get("reasoning_content") in ("", *self.given)
            require(known, "The `reasoning_content` in the thinking mode must be passed back to the API.")


class OpenRouter(Chat):
    provider, model = "openrouter", "anthropic/claude-mock"

    def think(self, thought):
        pieces = [*({"text": half} for half in halves(thought)), {"signature": "signed"}]
        return [{"reasoning_details": [{"type": "reasoning.text", "index": 0, **each}]} for each in pieces]

    def check_message(self, before, message):
        for detail in message.get("reasoning_details", ()):
            require(detail.get("text") in self.given and detail.get("signature") == "signed", "Changed.")


class Gemini(Chat):
    def think(self, thought):
        return []

    def call(self, thought, calls):
        """Each call comes whole and with no index, and only the first is signed."""
        signed = {"extra_content": {"google": {"thought_signature": thought}}}
        for name, tool, arguments in calls:
            function = {"name": tool, "arguments": arguments}
            yield {"tool_calls": [{"id": name, "type": "function", "function": function, **signed}]}
            signed = {}

    def check_message(self, before, message):
        for call in message.get("tool_calls", ())[:1]:
            signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
            known = signature in ("skip_thought_signature_validator", *self.given)
            require(known, "Function call is missing a thought_signature in functionCall parts.")


class Mistral(Chat):
    def think(self, thought):
        parts = [{"type": "thinking", "thinking": [{"type": "text", "text": h}]} for h in halves(thought)]
        return [{"content": ""}, *({"content": [part]} for part in parts), {"content": "So."}]

    def check(self, request):
        require("stream_options" not in request, "extra_forbidden: body.stream_options")
        super().check(request)

    def check_message(self, before, message):
        roles = before["role"], message["role"]
        require(roles != ("tool", "user"), "Unexpected role 'user' after role 'tool'")
        require(message.keys() <= {"role", "content", "tool_calls"}, "Extra inputs are not permitted")
        for call in message.get("tool_calls", ()):
            require(re.fullmatch("[a-zA-Z0-9]{9}", call["id"]), "Tool call id must have a length of 9.")


class Ollama(Service):
    provider, path, limit_name = "ollama", "/api/chat", "num_predict"

    def check(self, request):
        calls = [call for message in request["messages"] for call in message.get("tool_calls", ())]
        require(all(isinstance(call["function"]["arguments"], dict) for call in calls), "Cannot unmarshal.")

    def stream(self, request, thought, calls, cut):
        yield from ({"message": {"content": "", "thinking": half}} for half in halves(thought))
        for _, tool, arguments in calls:
            yield {
                "message": {"tool_calls": [{"function": {"name": tool, "arguments": json.loads(arguments)}}]}
            }
        yield {"done": True, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 10}

    def send(self, events):
        return 200, "".join(f"{json.dumps(event)}\n" for event in events), "application/x-ndjson"


class OpenAI(Service):
    provider, path, limit_name = "openai-responses", "/responses", "max_output_tokens"

    def check(self, request):
        require(all("name" in tool for tool in request.get("tools", ())), "Missing tools[0].name.")
        items = request["input"]
        for item, following in zip(items, [*items[1:], {}], strict=True):
            if item.get("type") == "reasoning":
                require(item.get("encrypted_content") in self.given, "Items are not persisted.")
                first = self.given[item["encrypted_content"]][1][0][0]
                require(following.get("id") == f"fc_{first}", "Provided without its required following item.")
        asked, answered = (
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        require(asked == answered, "No tool output found for function call.")

    def stream(self, request, thought, calls, cut):
        items = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": thought}]
        for name, tool, arguments in [] if cut else calls:
            call = {"id": f"fc_{name}", "call_id": name, "name": tool, "arguments": arguments}
            items.append({"type": "function_call", **call})
        for item in items:
            yield {"type": "response.output_item.added", "item": {"type": item["type"], "id": item["id"]}}
            yield {"type": "response.output_item.done", "item": item}
        status = "incomplete" if cut else "completed"
        response = {"status": status, "output": items, "usage": {"input_tokens": 100, "output_tokens": 10}}
        details = {"incomplete_details": {"reason": "max_output_tokens"} if cut else None, "error": None}
        yield {"type": f"response.{status}", "response": response | details}


class Anthropic(Service):
    provider, path = "anthropic", "/messages"

    def check(self, request):
        def plain(messages):
            return json.dumps(messages).replace(', "cache_control": {"type": "ephemeral"}', "")

        messages, asked = request["messages"], []
        for number, message in enumerate(messages):
            blocks = message["content"]
            require(asked == [b["tool_use_id"] for b in blocks if "tool_use_id" in b], "No tool_result.")
            asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
            require(blocks and all(block.get("text") != "" for block in blocks), "Text must be non-empty.")
            for block in (block for block in blocks if block["type"] == "thinking"):
                whole = block["thinking"] in self.given and block["signature"] == "signed"
                require(whole and "cache_control" not in block, "Thinking blocks cannot be modified.")
                then = self.given[block["thinking"]][0]["messages"]
                require(plain(messages[:number]) == plain(then), "The messages before it have changed.")

    def stream(self, request, thought, calls, cut):
        yield {"type": "message_start", "message": {"usage": {"input_tokens": 100, "output_tokens": 1}}}
        thinking = [{"type": "thinking_delta", "thinking": half} for half in halves(thought)]
        thinking.append({"type": "signature_delta", "signature": "signed"})
        blocks = [({"type": "thinking", "thinking": ""}, thinking), ({"type": "text", "text": ""}, [])]
        for name, tool, arguments in [] if cut else calls:
            deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves(arguments)]
            blocks.append(({"type": "tool_use", "id": name, "name": tool, "input": {}}, deltas))
        for index, (block, deltas) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": each} for each in deltas)
            yield {"type": "content_block_stop", "index": index}
        delta = {"stop_reason": "max_tokens" if cut else "tool_use"}
        yield {"type": "message_delta", "delta": delta, "usage": {"input_tokens": None, "output_tokens": 10}}
        yield {"type": "message_stop"}
