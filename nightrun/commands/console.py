"""The two consoles that every command prints to. They remove control codes from the text."""

from collections.abc import Iterable

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment

from ..loop.printable import printable


class PlainConsole(Console):
    """Prints text without interpreting markup, without wrapping lines, and without control codes."""

    def __init__(self, stderr: bool = False) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=stderr)

    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            # Colours are added later. A control segment comes from the progress bar, so it is kept.
            yield segment if segment.control else Segment(printable(segment.text), segment.style)

    def verbatim(self, text: str) -> None:
        """Print the text with no style. Unlike `print`, it keeps tabs, and is fast for long texts."""
        print(printable(text), file=self.file, flush=True)


out = PlainConsole()
err = PlainConsole(stderr=True)
