"""What OpenAI's two APIs share: the client and its errors."""

from collections.abc import Callable, Iterable
from typing import Any

import openai

from .endpoints import Endpoint
from .server import Rule, Server
from .wire import Json, http_client, read_body, timeout


class OpenAIServer(Server):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._client = openai.OpenAI(
            api_key=endpoint.key or "none",
            base_url=endpoint.url,
            max_retries=0,
            http_client=http_client(openai.DefaultHttpxClient, endpoint),
        )

    def _post(self, api: Any, options: Json, join: Callable[[Iterable[Json]], Json], seconds: float) -> Json:
        stream = Rule.NO_STREAM not in self._rules
        try:
            with api.with_streaming_response.create(
                model=self.endpoint.name, stream=stream, timeout=timeout(seconds), **options
            ) as response:
                return read_body(response.http_response, join, seconds)
        except openai.OpenAIError as error:
            raise self._from_sdk(error) from None
