"""The two consoles through which every command prints. No control code in a text gets past them."""

from collections.abc import Iterable

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment

from ..loop.printable import printable


class PlainConsole(Console):
    """Prints text as it is given: with no markup, no line broken in the middle, and no control codes."""

    def __init__(self, stderr: bool = False) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=stderr)

    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            # Colours are added after this, and a control segment is the progress bar's own.
            yield segment if segment.control else Segment(printable(segment.text), segment.style)

    def verbatim(self, text: str) -> None:
        """Print the text with no style. Unlike `print`, it keeps tabs, and is quick on long texts."""
        print(printable(text), file=self.file, flush=True)


out = PlainConsole()
err = PlainConsole(stderr=True)
