"""Where a key may go, and how a request gets there. Only loopback servers are asked."""

import socket
import socketserver
import threading

import pytest

from nightrun.core.types import FatalError, HarnessError
from nightrun.real.config import check_config
from nightrun.real.providers.connect import connect
from nightrun.real.providers.endpoints import SERVICES, find_endpoint

from .services import HELLO, Anthropic, DeepSeek, Ollama, OpenAI

pytestmark = pytest.mark.slow

APIS = pytest.mark.parametrize("service", [OpenAI, Anthropic, DeepSeek, Ollama], indirect=True)
CHAT = pytest.mark.parametrize("service", [DeepSeek], indirect=True)


def test_a_key_is_chosen_only_for_its_own_providers_address(monkeypatch):
    for name in SERVICES.keys() - {"ollama"}:
        assert find_endpoint(f"{name}:m").key == f"sk-made-up-for-{name}"
        assert find_endpoint("openai:m", SERVICES[name].url).key == f"sk-made-up-for-{name}"
        assert find_endpoint(f"{name}:m", "https://gateway.invalid").key == ""
    assert find_endpoint("ollama:m").key == ""
    for url in (
        "http://api.openai.com",
        "https://api.openai.com.invalid",
        "https://api.openai.com@a.invalid",
    ):
        assert find_endpoint("openai:m", url).key == ""
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.invalid")
    assert find_endpoint("openai:m").key == ""
    assert find_endpoint("openai:m", key_env="GEMINI_API_KEY").key == "sk-made-up-for-gemini"


def test_a_missing_or_mistyped_key_is_named(monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    monkeypatch.setenv("PASTED", "sk-made\u200bup")
    for model, key_env, message in [
        ("deepseek:m", "", "DEEPSEEK_API_KEY is not set"),
        ("openai:m", "NO_SUCH", "NO_SUCH is not set"),
        ("openai:m", "sk-the-key-itself", "not the key itself"),
        ("openai:m", "PASTED", "Copy the key again"),
        ("groq:m", "", "openrouter, ollama"),
    ]:
        with pytest.raises(HarnessError, match=message) as error:
            find_endpoint(model, key_env=key_env)
        assert "sk-" not in str(error.value)


def test_the_files_key_does_not_follow_an_option_to_another_server():
    file = {"model": "openai:m", "base_url": "https://a.invalid", "key_env": "A"}
    file |= {"judge": "openai:m", "judge_base_url": "https://a.invalid", "judge_key_env": "A"}
    assert check_config(file, model="openai:other").key_env == "A"
    assert check_config(file, base_url="https://b.invalid").key_env == ""
    assert check_config(file, model="gemini:m").key_env == check_config(file, model="gemini:m").base_url == ""
    assert check_config(file, judge="gemini:m").judge_key_env == ""


@APIS
def test_another_server_gets_the_named_key_or_nothing_from_the_environment(service, monkeypatch):
    monkeypatch.setenv("GATEWAY", "the-gateways-own")
    service.script = [(401, {"error": {"message": "Bad key the-gateways-own"}})]
    with pytest.raises(FatalError, match=r"Bad key \[withheld\]. Check the key in GATEWAY"):
        connect(f"{service.provider}:m", service.url, "GATEWAY").complete(HELLO)
    assert "the-gateways-own" in str(service.headers[0]) and "made-up" not in str(service.headers[0])

    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "made-up")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Secret: made-up")
    with pytest.raises(FatalError, match=r"No key was sent to 127.0.0.1. .* --key-env"):
        connect(f"{service.provider}:m", service.url).complete(HELLO)
    assert "made-up" not in str(service.headers[1])
    assert not service.headers[1].keys() & {"authorization", "x-api-key"}


@APIS
def test_a_redirect_is_not_followed_and_a_login_in_the_address_is_sent(service):
    service.script = [(307, "")]
    with pytest.raises(FatalError, match="base URL"):
        connect(f"{service.provider}:m", service.url.replace("//", "//me:word@")).complete(HELLO)
    assert [headers["authorization"] for headers in service.headers] == ["Basic bWU6d29yZA=="]


@CHAT
def test_a_socks_proxy_works_and_another_kind_is_explained(service, monkeypatch):
    asked = []

    class Socks(socketserver.StreamRequestHandler):
        """Leads every connection to the mock, whatever name is asked for."""

        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            asked.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2])
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(service.server.server_address) as upstream:
                threading.Thread(target=copy, args=(self.connection, upstream), daemon=True).start()
                copy(upstream, self.connection)

    def copy(source, target):
        while data := source.recv(65536):
            target.sendall(data)

    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        assert connect("openai:m", "http://model.invalid").complete(HELLO).calls
    assert asked == [b"model.invalid"]
    monkeypatch.setenv("all_proxy", "socks4://me:secret@127.0.0.1:1")
    with pytest.raises(HarnessError, match=r"all_proxy.*socks5://"):
        connect("openai:m", "http://model.invalid")
