"""Beginning from the built site alone: in an empty home folder, the Set-up page's commands open Day 1.

    python benchmarks/site_setup.py [--site DIR]

It saves what the page offers, runs the page's first block of commands as written, and looks at the
address that they print in Chromium. pip keeps your settings, and needs the network. Exits 1 on a failure.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

from grader.labs import all_labs
from nightrun.demo.browser import find_browser

KEPT = re.compile(r"PIP_.*|.*_PROXY|SSL_CERT_.*|REQUESTS_CA_BUNDLE|LANG", re.IGNORECASE)


def look_at(address: str) -> None:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_browser()) as browser,
    ):
        page = browser.new_page()
        page.goto(address, timeout=300_000)
        page.locator(".jp-Notebook h1", has_text=all_labs()[0].title).wait_for(timeout=300_000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--site", type=Path, default=Path("build/site"))
    source = parser.parse_args().site / "docs/learners/index.html"
    if not source.is_file():
        parser.error(f"{source} does not exist. Run `course site build`.")
    page = BeautifulSoup(source.read_bytes(), "html.parser")
    commands = page.select("article pre")[0].text
    print(commands, flush=True)
    with tempfile.TemporaryDirectory() as home:
        for link in page.select("article a[download]"):
            shutil.copy(source.parent / str(link["href"]), home)
        environment = {name: value for name, value in os.environ.items() if KEPT.fullmatch(name)}
        environment |= {"HOME": home, "PATH": f"{sys.base_prefix}/bin:{os.defpath}", "PYTHONUNBUFFERED": "1"}
        began = time.perf_counter()
        with subprocess.Popen(
            ["sh", "-ec", commands],
            cwd=home,
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
            process_group=0,
        ) as shell:
            addresses = (line.strip() for line in shell.stdout or () if line.strip().startswith("http://"))
            if not (address := next(addresses, "")):
                sys.exit("The commands ended without opening JupyterLab.")
            try:
                look_at(address)
                print(f"Day 1 was open after {time.perf_counter() - began:.0f} s.")
            finally:
                os.killpg(shell.pid, signal.SIGTERM)
                shell.communicate()


if __name__ == "__main__":
    main()
