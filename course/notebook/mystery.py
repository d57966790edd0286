"""Shows the day's mystery night as a cell's output."""

from markupsafe import Markup

from grader.labs import Lab
from grader.translation import UNTRANSLATED, Translation
from nightrun.core.types import HarnessError

from ..mystery import wording
from ..mystery.drawing import draw, solve
from ..mystery.page import render_page
from . import experiments, show
from .progress import progress

# The page copies its frame's colour scheme, so it follows the theme of the notebook or the site.
_STYLE = Markup(
    "<style>.nr iframe.nr-mystery { color-scheme: light; display: block; box-sizing: border-box; width: 100%;"
    " height: clamp(480px, 80vh, 820px); border: 1px solid var(--nr-line); border-radius: 5px; }"
    ' [data-jp-theme-light="false"] .nr iframe.nr-mystery,'
    ' [data-md-color-scheme="slate"] .nr iframe.nr-mystery { color-scheme: dark; }</style>'
)


def mystery(lab: Lab, seed: int | None = None, translation: Translation = UNTRANSLATED) -> show.Block:
    """Return the mystery's page in an iframe, which isolates its styles and key bindings."""
    if experiments.being_graded():
        return show.notice("The mystery is skipped while nbgrader grades the notebook. It earns no points.")
    if seed is not None and type(seed) is not int:
        return show.notice(f"The seed is {seed!r}. Give a whole number, as in `lab.mystery(seed=1)`.", "bad")
    try:
        drawn = draw(lab.day, seed)
        with progress("Running the night, and repeating it with each repair") as report:
            page = render_page(
                drawn, solve(drawn), lambda done: report(done, len(drawn.repairs)), translation
            )
    except HarnessError as error:
        return show.notice(str(error), "bad")
    frame = '{}<iframe class="nr-mystery" title="{}" srcdoc="{}"></iframe>'
    command = f"course mystery {drawn.day} --seed {drawn.seed}"
    return show.stack(
        show.html(frame, _STYLE, wording.title(drawn, translation), page),
        show.caption(
            translation.translate(
                "Run on the course's reference code. `{command}` writes this page and its log to files."
            ).format(command=command)
        ),
    )
