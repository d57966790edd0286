"""Check notekeeper's web page in a real browser, which runs the page's script. HTTP alone cannot."""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..core.process import ProcessGroup
from ..core.target import BLUEPRINTS, Notekeeper
from ..core.types import CannotCheck, CheckFailed, Feature

SETTING = "NIGHTRUN_BROWSER"
NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
PAGE = BLUEPRINTS["F40"].feature
LISTED_NOTE = "<li>Milk</li>"  # the page's HTTP check creates a note with this title

_FLAGS = (
    "--headless",
    "--dump-dom",
    "--enable-logging=stderr",  # where a script's errors then appear
    "--disable-gpu",
    "--no-first-run",
    # The page is on this machine, so the browser must not connect to any other host.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
_SCRIPT_ERROR = re.compile(r'CONSOLE.*?"(Uncaught .*)", source')


@dataclass(frozen=True)
class Rendered:
    dom: str  # the page after its scripts have run
    errors: tuple[str, ...]  # the errors that the scripts threw


class NotekeeperInBrowser(Notekeeper):
    """notekeeper, with its page checked in a browser as well as over HTTP. Pass it to the gate."""

    def __init__(self, work: Path, browser: str = "") -> None:
        super().__init__(work)
        self.browser = browser

    def check(self, feature: Feature) -> None:
        super().check(feature)
        if feature.id != PAGE.id:
            return
        page = render(self.url, find_browser(self.browser))
        if LISTED_NOTE not in page.dom:
            cause = f" ({page.errors[0]})" if page.errors else ""
            raise CheckFailed(f"the page in a browser: expected {LISTED_NOTE}, got no such item{cause}")


def find_browser(chosen: str = "") -> str:
    """Return the path of a browser: `chosen`, or else the one in NIGHTRUN_BROWSER, or else one on PATH."""
    chosen = chosen or os.environ.get(SETTING, "")
    for name in (chosen,) if chosen else NAMES:
        if path := shutil.which(name):
            return path
    missing = f"there is no browser at {chosen}" if chosen else "there is no Chromium or Chrome on PATH"
    raise CannotCheck(f"{missing}; install one, or set {SETTING} to its path")


def render(url: str, browser: str, seconds: float = 90) -> Rendered:
    """Load a page that is served by this machine. Raise CannotCheck if the browser itself fails."""
    # Chromium will not start as root with its sandbox on. Everyone else keeps that protection.
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, ProcessGroup() as group:
        dom, log = Path(scratch, "dom"), Path(scratch, "log")
        command = [browser, *_FLAGS, *as_root, f"--user-data-dir={scratch}/profile", url]
        environment = os.environ | {"XDG_CONFIG_HOME": scratch, "XDG_CACHE_HOME": scratch}
        try:
            with dom.open("wb") as stdout, log.open("wb") as stderr:
                code = group.spawn(command, env=environment, stdout=stdout, stderr=stderr).wait(seconds)
        except subprocess.TimeoutExpired:
            raise CannotCheck(f"the browser gave no page in {seconds:g} s") from None
        except OSError as error:
            raise CannotCheck(f"{browser} could not be run: {error.strerror}") from error
        page, logged = (path.read_text(encoding="utf-8", errors="replace") for path in (dom, log))
    if code != 0 or not page.strip():
        said = re.search(r"(?:FATAL|ERROR)\S*\] (.{1,120})", logged)
        raise CannotCheck(f"the browser gave no page (exit {code})" + (f": {said[1]}" if said else ""))
    return Rendered(page, tuple(_SCRIPT_ERROR.findall(logged)))
