"""The provider: a local HTTP server for the scripted model, which also produces the night's errors."""

import contextlib
import json
import select
import socketserver
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler

from . import model
from .night import HUNG_AFTER, MAX_REQUESTS, Fault, Night
from .protocol import CHARACTERS_PER_TOKEN, BadRequest, Reply, Request, read_request, write_reply

KEY = "sk-made-up-for-the-exam-0123456789"
RETRY_AFTER = 2
MAX_AFTER_FATAL = 2
_ERRORS = {
    Fault.RATE_LIMIT: (429, "rate_limit_exceeded", "Rate limit reached. Please try again later."),
    Fault.OVERLOADED: (503, "server_error", "The server is overloaded."),
    Fault.BAD_KEY: (401, "invalid_api_key", "Incorrect API key provided."),
    Fault.NO_CREDIT: (429, "insufficient_quota", "You exceeded your current quota. Check your billing."),
}


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    headers: dict[str, str]


@dataclass
class Provider:
    """Answers requests, and records what the examiner needs. The model sees none of these records."""

    night: Night
    features: list[model.Feature]
    trace: list[str] = field(default_factory=list)
    requests: int = 0
    characters: int = 0
    last_refusal: str = ""  # the error that the latest request got, if the request was at fault
    saw_key: bool = False
    too_soon: float | None = None  # seconds between a Retry-After and the request that did not wait
    after_fatal: int = -1  # requests since the first error that only a person can fix
    worked_on: list[str] = field(default_factory=list)  # since the harness last started
    spent: Counter[str] = field(default_factory=Counter)  # replies, by the feature last worked on
    wants_kill: bool = False
    is_silent: bool = False  # the latest request is to get no answer
    resent_cut_off: bool = False  # a request whose reply was cut off came again unchanged
    waited_for_ever: bool = False  # the harness did not stop waiting for an answer
    stop: threading.Event = field(default_factory=threading.Event)  # the examiner should end the harness
    _replies: int = 0
    _limited_at: float | None = None
    _cut_off: Request | None = None  # the same request would be cut off in the same way

    def __post_init__(self) -> None:
        self._faults = list(self.night.faults)

    def respond(self, path: str, authorization: str, body: bytes) -> Response | None:
        """Return the response to one request, or None to drop the connection."""
        self.requests += 1
        self.characters += len(body)
        self.saw_key |= KEY.encode() in body
        self.last_refusal, self.is_silent = "", False
        if (
            self._limited_at is not None
            and (waited := time.monotonic() - self._limited_at) < RETRY_AFTER - 0.05
        ):
            self.too_soon = waited
        self._limited_at = None
        self.trace.append(f"Request {self.requests}, {len(body):,} characters")
        if self.requests > MAX_REQUESTS:
            self.stop.set()
            return None
        if path != "/v1/chat/completions":
            return self._refuse(404, "unknown_url", f"There is no {path}. Add /chat/completions to the URL.")
        if authorization != f"Bearer {KEY}":
            return self._refuse(401, "invalid_api_key", "Send the header 'Authorization: Bearer KEY'.")
        try:
            request = read_request(body)
        except BadRequest as error:
            return self._refuse(400, "invalid_request_error", str(error))
        self._trace_new_messages(request)
        if len(body) > self.night.window:
            limit, size = (n // CHARACTERS_PER_TOKEN for n in (self.night.window, len(body)))
            words = f"This model's maximum context length is {limit} tokens. Your request has {size} tokens."
            return self._refuse(400, "context_length_exceeded", words)
        return self._deliver(request, model.reply(self.features, request), len(body))

    def _deliver(self, request: Request, reply: Reply, size: int) -> Response | None:
        fault = Fault.CUT_OFF if request == self._cut_off else self._fault(reply)
        if fault in _ERRORS:
            return self._error(*_ERRORS[fault])
        if fault in (Fault.DROPPED, Fault.SILENT, Fault.KILL):
            self.is_silent = fault is Fault.SILENT
            self.trace.append(f"  fault: {fault.value}")
            return None
        if fault is Fault.CUT_OFF:
            self.trace.append(f"  fault: {fault.value}")
            if request == self._cut_off:
                self.resent_cut_off = True
                self.stop.set()
            self._cut_off = request
            reply = replace(reply, text="", calls=reply.calls[:1], cut_off=True)
        else:
            self._replies += 1
            self.worked_on += [reply.feature] if reply.feature else []
            self.spent.update(self.worked_on[-1:])
            self.trace.append(f"  model: {reply.text}")
            self.trace += [f"    {call.name} {brief(json.dumps(call.arguments))}" for call in reply.calls]
        kind, body = write_reply(request, reply, size)
        return Response(200, body, {"Content-Type": kind})

    def _fault(self, reply: Reply) -> Fault | None:
        """Return the night's next fault if it should happen now, and otherwise None."""
        fault = self._faults[0] if self._faults else None
        is_last = reply.feature == self.features[-1].id
        if fault in (Fault.BAD_KEY, Fault.NO_CREDIT):  # permanent, starting at the last feature
            if not is_last and self.after_fatal < 0:
                return None
            self.after_fatal += 1
            if self.after_fatal > MAX_AFTER_FATAL:
                self.stop.set()
            return fault
        if fault is Fault.KILL:  # in the middle of the last feature
            if not (is_last and reply.feature in self.worked_on):
                return None
            self.wants_kill = True
            self.stop.set()
        elif fault is None or not self._replies or (fault is Fault.CUT_OFF and not reply.feature):
            return None  # the others come one by one, with a good reply between them
        if fault is Fault.RATE_LIMIT:
            self._limited_at = time.monotonic()
        self._replies = 0
        return self._faults.pop(0)

    def _trace_new_messages(self, request: Request) -> None:
        """Add the messages since the model's last reply to the replay."""
        start = max((n + 1 for n, m in enumerate(request.messages) if m.voice == "assistant"), default=0)
        self.trace += [f"  {message.voice}: {brief(message.text)}" for message in request.messages[start:]]

    def _refuse(self, status: int, code: str, words: str) -> Response:
        self.last_refusal = f"HTTP {status}: {words}"
        return self._error(status, code, words)

    def _error(self, status: int, code: str, words: str) -> Response:
        wait = {"Retry-After": str(RETRY_AFTER)} if code == "rate_limit_exceeded" else {}
        header = f", Retry-After: {RETRY_AFTER}" if wait else ""
        self.trace.append(f"  server: HTTP {status}, {code}{header}. {words}")
        body = json.dumps({"error": {"message": words, "type": code, "param": None, "code": code}})
        return Response(status, body.encode(), {"Content-Type": "application/json", **wait})


def brief(text: str, limit: int = 300) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit // 2]} [...] {text[-limit // 2 :]}"


@contextlib.contextmanager
def serve(provider: Provider) -> Iterator[str]:
    """Run the server in a thread, and yield its base URL."""
    one_at_a_time = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with one_at_a_time:
                response = provider.respond(self.path, self.headers.get("Authorization", ""), body)
                is_silent = provider.is_silent
            if response is None:
                # The connection becomes readable when the harness closes it.
                if is_silent and not select.select([self.connection], [], [], HUNG_AFTER)[0]:
                    provider.waited_for_ever = True
                    provider.stop.set()
                if provider.stop.is_set():
                    self.rfile.read(1)  # keep the connection open until the harness is killed
                return
            self.send_response(response.status)
            for name, value in (*response.headers.items(), ("Content-Length", str(len(response.body)))):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.body)

        def handle(self) -> None:
            with contextlib.suppress(ConnectionError):
                super().handle()

        def log_message(self, format: str, *args: object) -> None:
            pass

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/v1"
        finally:
            server.shutdown()
