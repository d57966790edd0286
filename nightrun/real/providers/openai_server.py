"""What OpenAI's two APIs share: the key, the client and its errors."""

import os
from collections.abc import Callable, Iterable
from typing import Any

import openai

from ...core.types import FatalError, HarnessError
from .chat import is_local
from .failures import Failure
from .server import Rule, Server
from .wire import Json, read_body


class OpenAIServer(Server):
    def __init__(self, name: str, base_url: str) -> None:
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not key and not base_url:
            raise HarnessError("OPENAI_API_KEY is not set. Set it, or name a local server with --base-url.")
        self._client = openai.OpenAI(
            api_key=key or "none",
            base_url=base_url or None,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(trust_env=not is_local(base_url)),  # no proxy for loopback
        )
        super().__init__(name, self._client.base_url.host)

    def _post(self, api: Any, options: Json, join: Callable[[Iterable[Json]], Json], seconds: float) -> Json:
        stream = Rule.NO_STREAM not in self._rules
        try:
            with api.with_streaming_response.create(
                model=self._name, stream=stream, timeout=seconds, **options
            ) as response:
                return read_body(response.http_response, join, seconds)
        except openai.APIStatusError as error:
            raise Failure(error.status_code, error.body, error.response.headers) from error
        except openai.APIConnectionError as error:
            raise self._no_answer(error) from error
        except openai.OpenAIError as error:
            raise FatalError(str(error)) from error
