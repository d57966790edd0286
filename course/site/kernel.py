"""Runs one solved notebook's cells in IPython, and records their outputs.

    python -m course.site.kernel SCRIPT.json RECORDING.json

Each lesson needs its own process, because a process can import only one day's `harness`.
"""

import re
import sys
import traceback
from pathlib import Path
from typing import Any

from IPython.core import interactiveshell
from IPython.utils import capture

from ..notebook import figures, show, widgets
from ..notebook.companion import open_companion
from ..notebook.progress import drawn_by
from ..notebook.results import Runs
from . import widget_frames
from .companion import SiteCompanion
from .frames import Frames
from .local_paths import hide_local_paths
from .phone import figure_in_two_widths
from .recording import Output, Recording, Script

_Shell: Any = interactiveshell.InteractiveShell  # these two carry no annotations
_capture: Any = capture.capture_output
_OWN_STYLE = re.compile(r"<style data-nightrun>.*?</style><div [^>]*>(.*)</div>", re.DOTALL)


def run(script: Script) -> Recording:
    """Run the script's cells in order, and return their outputs."""
    shell = _Shell.instance()
    companion = open_companion(script.slug, quietly=True, kind=SiteCompanion)
    assert isinstance(companion, SiteCompanion)  # a new process has no other companion open
    recorder = widget_frames.WidgetRecorder(companion, script.samples)
    # A day's views may call `widgets.explore` or `lab.explore`.
    vars(widgets).update(explore=recorder)
    vars(companion).update(explore=recorder, replay=widget_frames.replay)
    vars(figures).update(figure=figure_in_two_widths)
    drawn_by.set(lambda _bar: None)
    # A cell's last value is displayed as in a notebook, and not printed after "Out[1]:".
    vars(shell.displayhook).update(
        write_output_prompt=lambda: None,
        write_format_data=lambda data, _metadata: shell.display_pub.publish(data),
    )
    outputs = [_run_cell(shell, source) for source in script.cells]
    if recorder.unused:
        sys.exit(f"No widget has the controls of {recorder.unused[0]}. Correct site/samples.toml.")
    results = {
        name: hide_local_paths(str(value.block().html))
        for name, value in shell.user_ns.items()
        if isinstance(value, Runs) and not name.startswith("_")
    }
    return Recording(outputs=outputs, results=results)


def _run_cell(shell: Any, source: str) -> Output:
    """Run one cell and return its output. If the cell raises an exception, exit with the traceback."""
    with _capture() as captured:
        result = shell.run_cell(source)
    if error := result.error_before_exec or result.error_in_exec:
        where = "".join(traceback.format_exception(error, limit=-3))
        sys.exit(f"{where}\nin this cell:\n{source}")
    printed = captured.stdout.rstrip()
    parts = [str(show.text(printed).html)] if printed else []
    if isinstance(result.result, Frames):
        return Output(html=hide_local_paths("".join(parts)), frames=result.result)
    parts += [_as_html(output.data) for output in captured.outputs]
    return Output(html=hide_local_paths("".join(parts)))


def _as_html(data: dict[str, Any]) -> str:
    """Convert one Jupyter output, given by MIME type, to HTML for the page."""
    if "text/html" in data:
        # In a notebook each output carries the stylesheet. A page links to it once.
        own = _OWN_STYLE.fullmatch(data["text/html"])
        return str(own[1] if own else data["text/html"])
    if "application/vnd.jupyter.widget-view+json" in data:
        return str(show.notice("This control works only in the notebook.").html)
    return str(show.text(data["text/plain"]).html) if "text/plain" in data else ""


if __name__ == "__main__":
    recording = run(Script.model_validate_json(Path(sys.argv[1]).read_bytes()))
    Path(sys.argv[2]).write_text(recording.model_dump_json(), encoding="utf-8")
