"""Creates the API client for a model's name."""

from .chat import Provider
from .endpoints import SERVICES, find_endpoint


def connect(model: str, base_url: str = "", key_env: str = "", key_option: str = "--key-env") -> Provider:
    """Return the provider for `PROVIDER:NAME`. Nothing is sent yet."""
    endpoint = find_endpoint(model, base_url, key_env, key_option)
    prefix = model.partition(":")[0]
    # Each SDK takes about a second to import, so only the one that is needed is imported.
    if prefix == "anthropic":
        from .anthropic_chat import AnthropicChat

        return AnthropicChat(endpoint)
    if prefix == "openai-responses" or SERVICES["openai"].is_at(endpoint.url):
        from .openai_responses import OpenAIResponses

        return OpenAIResponses(endpoint)
    if endpoint.service == "ollama":
        from .ollama_chat import OllamaChat

        return OllamaChat(endpoint)
    from .openai_chat import OpenAIChat

    return OpenAIChat(endpoint)
