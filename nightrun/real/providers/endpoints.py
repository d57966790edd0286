"""Where each provider is, and which key may be sent to which address."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ...core.types import HarnessError


@dataclass(frozen=True)
class Service:
    url: str
    key_variables: tuple[str, ...] = ()  # the first that is set is used

    def is_at(self, url: str) -> bool:
        """Return whether `url` is this service's own address, or that of one of its regions."""
        own, other = urlsplit(self.url), urlsplit(url)
        host = "localhost" if other.hostname in ("127.0.0.1", "::1") else other.hostname
        port = None if other.port == 443 else other.port
        return (other.scheme, port) == (own.scheme, own.port) and f".{host}".endswith(f".{own.hostname}")


SERVICES = {
    "openai": Service("https://api.openai.com/v1", ("OPENAI_API_KEY",)),
    "anthropic": Service("https://api.anthropic.com", ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")),
    "deepseek": Service("https://api.deepseek.com", ("DEEPSEEK_API_KEY",)),
    "gemini": Service("https://generativelanguage.googleapis.com/v1beta/openai", ("GEMINI_API_KEY",)),
    "mistral": Service("https://api.mistral.ai/v1", ("MISTRAL_API_KEY",)),
    "openrouter": Service("https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
    "ollama": Service("http://localhost:11434"),
}
_URL_VARIABLES = {"openai": "OPENAI_BASE_URL", "anthropic": "ANTHROPIC_BASE_URL"}


@dataclass(frozen=True)
class Endpoint:
    service: str  # whose rules and prices apply
    name: str
    url: str
    key: str = field(default="", repr=False)  # "" if no key may be sent
    key_variable: str = ""
    key_option: str = "--key-env"  # how the user names the key's variable

    @property
    def model(self) -> str:
        return f"{self.service}:{self.name}"

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


def find_endpoint(
    model: str, base_url: str = "", key_env: str = "", key_option: str = "--key-env"
) -> Endpoint:
    """Return where to send requests, and with which key.

    A service's key goes only to that service's own address. Any other gets the value of `key_env`, or no key.
    """
    prefix, _, name = model.partition(":")
    service = "openai" if prefix == "openai-responses" else prefix
    if service not in SERVICES or not name:
        raise HarnessError(
            f"{model!r} does not name a model. Write PROVIDER:NAME, with one of: {', '.join(SERVICES)}. "
            "For another server, such as llama.cpp, write openai:NAME and add --base-url."
        )
    url = base_url or os.environ.get(_URL_VARIABLES.get(service, "")) or SERVICES[service].url
    if not _is_address(url):
        raise HarnessError("The base URL is not valid. It must look like http://localhost:8080/v1.")
    if key_env and not re.fullmatch("[A-Z_][A-Z0-9_]*", key_env) and key_env not in os.environ:
        # It may be the key itself, so it is not repeated.
        raise HarnessError(
            f"{key_option} needs the name of a variable, such as MY_API_KEY, and not the key itself."
        )

    owner = next((each for each in SERVICES if SERVICES[each].is_at(url)), "")
    variables = (key_env,) if key_env else SERVICES[owner].key_variables if owner else ()
    variable = next((each for each in variables if os.environ.get(each, "").strip()), "")
    if variables and not variable:
        other = "" if key_env else f", or name another variable with {key_option}"
        raise HarnessError(
            f"{variables[0]} is not set. Set it to the key for {urlsplit(url).hostname}{other}."
        )
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise HarnessError(f"{variable} contains a character that is not valid in a key. Copy the key again.")
    return Endpoint(owner or service, name, url, key, variable, key_option)


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
