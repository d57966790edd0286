"""The input of a stall detector."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    """One action of the model, and its result."""

    tool: str  # "read", "edit", "test", or "wait" (for a job that runs in the background)
    argument: str  # the file that was read or edited, or ""
    said: str  # the model's own comment
    output: str  # what the tool printed

    def __str__(self) -> str:
        output = "".join(f"\n      {line}" for line in self.output.splitlines())
        return f"{self.tool} {self.argument}".strip() + f'  "{self.said}"{output}'
