"""What a request costs. One unit is the price of one new character."""

from bisect import bisect_left

REPLY = 2_000  # the price of the model's reply, paid at every request
CACHE_DISCOUNT = 10  # a cached character costs a tenth


def cached_length(previous: str, context: str) -> int:
    """Return the number of characters at the start of the context that match the previous request."""
    lengths = range(1, len(context) + 1)
    return bisect_left(lengths, True, key=lambda length: not previous.startswith(context[:length]))


def price(cached: int, new: int) -> int:
    return cached // CACHE_DISCOUNT + new + REPLY
