"""The information from which a context is built."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Request:
    """Everything that the harness could send in the next request to the model."""

    status: str  # one line with the time and the bill, different at every request
    rules: str  # the owner's rules, the same all night
    task: str  # one line
    docs: Mapping[str, str] = field(repr=False)  # the documents as they are now, by path
    log: str = field(repr=False)  # the output of the test that this task must fix
    # The results of the model's commands in this task, oldest first. Each key is a command, such as
    # "@search log", "@list docs/orders/" or "@read docs/orders/limits.md", and its value is the result.
    fetched: Mapping[str, str] = field(repr=False)
