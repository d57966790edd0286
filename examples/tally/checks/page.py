"""Open the HTML page in a real browser, and use its filter. This needs Chromium, but no Python package."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from base64 import b64decode
from pathlib import Path

from cli import EXPENSES, expect, tally

CANNOT_CHECK = 77  # nightrun leaves the feature unverified, and does not blame the code

# This runs in the page after it has loaded, and stores what it sees in an attribute.
USE_THE_PAGE = """<script>
addEventListener("load", async () => {
  const shown = () => [...document.querySelectorAll("tbody tr")].filter((row) => row.offsetHeight).length;
  const seen = { rows: shown(), bold: document.querySelectorAll("tbody b").length };
  const filter = document.querySelector("#filter");
  if (filter) {
    filter.focus();
    document.execCommand("insertText", false, "food");
    filter.dispatchEvent(new KeyboardEvent("keyup", { bubbles: true }));
    await new Promise((resolve) => setTimeout(resolve, 1000));
    seen.filtered = shown();
  }
  document.documentElement.dataset.seen = btoa(JSON.stringify(seen));
});
</script>"""


def find_browser():
    """Return Chromium or Chrome from PATH, or else the Chromium that Playwright has downloaded."""
    on_path = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    downloaded = Path.home().glob(".cache/ms-playwright/chromium-*/*/chrome")
    return next(filter(None, (*on_path, *downloaded)), None)


html = tally(EXPENSES, "--html")
browser = find_browser()
if not browser:
    print("Chromium is not installed.")
    sys.exit(CANNOT_CHECK)

with tempfile.TemporaryDirectory() as folder:
    page = Path(folder, "page.html")
    page.write_text(html + USE_THE_PAGE, encoding="utf-8")
    options = ["--headless", "--no-sandbox", f"--user-data-dir={folder}/p", "--virtual-time-budget=5000"]
    options += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]  # stops update checks
    done = subprocess.run([browser, *options, "--dump-dom", page.as_uri()], capture_output=True, text=True)
if "</html>" not in done.stdout:
    print(f"{done.stderr}\nChromium does not start.")
    sys.exit(CANNOT_CHECK)

found = re.search('data-seen="(.*?)"', done.stdout)
expect({"rows": 4, "bold": 0, "filtered": 2}, json.loads(b64decode(found[1])) if found else "a broken page")
