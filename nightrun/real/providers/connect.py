"""From a model's name to its provider."""

import os
from urllib.parse import urlsplit

from ...core.types import HarnessError
from .chat import Provider


def connect(model: str, base_url: str = "") -> Provider:
    """Return the provider for `PROVIDER:NAME`. Nothing is sent yet."""
    provider, _, name = model.partition(":")
    if provider not in ("openai", "openai-responses", "anthropic") or not name:
        raise HarnessError(
            f"{model!r} does not name a model. Write openai:NAME or anthropic:NAME. "
            "For Ollama, llama.cpp or DeepSeek, write openai:NAME and add --base-url."
        )
    base_url = base_url or os.environ.get(f"{provider.partition('-')[0].upper()}_BASE_URL", "")
    if base_url and not _is_address(base_url):
        raise HarnessError("The base URL is not an address like http://localhost:11434/v1. Check it.")
    at_openai = not base_url or (urlsplit(base_url).hostname or "").endswith(".openai.com")
    if provider == "openai-responses" or (provider == "openai" and at_openai):
        from .openai_responses import OpenAIResponses  # each SDK takes about a second to import

        return OpenAIResponses(name, base_url)
    if provider == "openai":
        from .openai_chat import OpenAIChat

        return OpenAIChat(name, base_url)
    from .anthropic_chat import AnthropicChat

    return AnthropicChat(name, base_url)


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
