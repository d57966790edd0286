"""What a model's tokens cost. The table is the one in the package genai-prices, and nothing is fetched."""

import contextlib
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

_SHORT_PROMPT = 100_000  # tokens. Some models charge more for each token of a longer prompt


@dataclass(frozen=True)
class Usage:
    """What one request, or one call of an agent, used."""

    input_tokens: int = 0  # all of them, including those that were read from the cache or written to it
    output_tokens: int = 0  # including thinking
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    usd: float | None = None  # None if the cost is not known
    estimated: bool = False  # whether the counts are our own guess


@dataclass(frozen=True)
class Price:
    provider: "Provider"
    model: "ModelInfo"

    def of_request(self, usage: Usage, cached_for_an_hour: bool = False) -> float:
        """Return the cost of one request in dollars."""
        import genai_prices

        read = min(usage.cache_read_tokens, usage.input_tokens)
        written = min(usage.cache_write_tokens, usage.input_tokens - read)
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=read,
            cache_write_tokens=written,
            cache_write_1h_tokens=written if cached_for_an_hour else 0,
        )
        return float(self.model.calc_price(counts, self.provider).total_price)

    def of_requests(self, total: Usage) -> float:
        """Return the cost of many requests from their total, at the rate for short prompts."""
        parts = total.input_tokens // _SHORT_PROMPT + 1
        counts = (total.input_tokens, total.output_tokens, total.cache_read_tokens, total.cache_write_tokens)
        sent, received, read, written = (round(count / parts) for count in counts)
        return parts * self.of_request(Usage(sent, received, read, written))


@cache
def find_price(model: str, base_url: str = "") -> Price | None:
    """Return the price of `PROVIDER:NAME` or of a bare name, or None if the table has none.

    A server that the table does not know, such as a company's gateway, is taken to charge what the
    model's maker does.
    """
    provider, _, name = model.partition(":") if ":" in model else ("", "", model)
    if not name or provider == "ollama":
        return None
    from genai_prices.data_snapshot import get_snapshot

    for provider_id, url in ((None, base_url), (provider.removesuffix("-responses"), None), (None, None)):
        with contextlib.suppress(LookupError):
            price = Price(*get_snapshot().find_provider_model(name, None, provider_id or None, url or None))
            if price.of_request(Usage(1000, 1000)):  # the table also lists models with no price
                return price
    return None
