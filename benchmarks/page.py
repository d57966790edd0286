"""What Python in a lesson's page costs a reader: the download, the first result and later ones.

    python benchmarks/page.py [--site DIR] [--lab DAY_OR_NAME]... [--repeat N] [--firefox PATH]

Each lab gets a new browser, with nothing cached, and a built site on this machine. So the times leave out
the network. The first is from turning to the editor until the reference answer's marks show. The later
one is from Shift+Enter, and is the median of the repeats. Exits 1 if a target is missed. Run it on a
quiet machine.
"""

import argparse
import functools
import os
import statistics
import sys
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from grader.answers import reference_cell
from grader.labs import Lab, every_lab, find_lab
from nightrun.demo.browser import find_browser

MEGABYTES, FIRST_SECONDS = 10, 8
LATER_SECONDS: dict[int | str, int] = {4: 3}  # in any other day, and in every challenge, the target is 1 s
EDITING_SECONDS = 1  # between two runs
sent: list[int] = []


class Counting(SimpleHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        if self.path.endswith(".bin"):
            sent.append(os.path.getsize(self.translate_path(self.path)))


def seconds_to_marks(page: Page, answer: str) -> tuple[float, float]:
    """From turning to the editor, and from asking for the check."""
    began = time.perf_counter()
    page.get_by_role("textbox", name="Your answer").press("ControlOrMeta+a")
    page.keyboard.insert_text(answer)
    asked = time.perf_counter()
    page.keyboard.press("Shift+Enter")
    page.wait_for_function("document.querySelector('[data-part=marks]').ariaBusy == 'false'", polling=20)
    ended = time.perf_counter()
    if "checks passed" not in (verdict := page.locator("#editor").get_by_role("status").inner_text()):
        sys.exit(f"The reference answer did not pass: {verdict}")
    return ended - began, ended - asked


def measure(page: Page, address: str, lab: Lab, repeat: int) -> bool:
    sent.clear()
    page.set_default_timeout(300_000)
    page.goto(f"{address}/{'' if lab.is_challenge else 'days/'}{lab.slug}/")
    page.get_by_role("textbox", name="Your answer").scroll_into_view_if_needed()
    page.wait_for_timeout(3000)  # reading, while the site's search builds its index
    unasked, answer = sum(sent), reference_cell(lab)
    first, later = seconds_to_marks(page, answer)[0], []
    for _ in range(repeat):
        page.wait_for_timeout(EDITING_SECONDS * 1000)
        later.append(seconds_to_marks(page, answer)[1])
    megabytes, median, target = sum(sent) / 1e6, statistics.median(later), LATER_SECONDS.get(lab.key, 1)
    met = first <= FIRST_SECONDS and median <= target and not unasked and megabytes <= MEGABYTES
    figures = f"{unasked:>13} {megabytes:>5.1f} {first:>8.1f} {median:>8.2f}"
    print(f"{lab.label:<26} {figures} {'' if met else 'MISSED'}", flush=True)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--site", type=Path, default=Path("build/site"))
    parser.add_argument("--lab", action="append", default=[])
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--firefox", help="the program, to use in place of Chromium")
    options = parser.parse_args()
    if not (options.site / "editor").is_dir():
        parser.error(f"{options.site} holds no site with an editor. Run `course site build`.")
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    labs = [find_lab(key) for key in options.lab] or [lab for lab in every_lab() if not lab.needs_processes]
    print(f"{os.cpu_count()} cores. Targets: {MEGABYTES} MB, {FIRST_SECONDS} s, then 1 s (3 s on Day 4).")
    print(f"{'':<26} Bytes unasked    MB  First s  Later s")
    met = []
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Counting, directory=options.site)) as server,
        sync_playwright() as playwright,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for lab in labs:
            if options.firefox:
                browser = playwright.firefox.launch(channel="moz-firefox", executable_path=options.firefox)
            else:
                browser = playwright.chromium.launch(executable_path=find_browser())
            with browser:
                address = f"http://127.0.0.1:{server.server_port}"
                met.append(measure(browser.new_page(), address, lab, options.repeat))
        server.shutdown()
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
