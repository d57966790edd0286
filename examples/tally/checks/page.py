"""Opens the report in a real browser, and uses it."""

import shutil
import sys

from cli import EXPENSES, expect, tally

CANNOT_CHECK = 77  # nightrun leaves the feature unverified, and does not blame the code

html = tally(EXPENSES, "--html")
try:
    from playwright.sync_api import Error, sync_playwright
except ImportError:
    print("Playwright is not installed.")
    sys.exit(CANNOT_CHECK)

with sync_playwright() as playwright:
    try:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    except Error:
        print("Chromium does not start.")
        sys.exit(CANNOT_CHECK)
    page = browser.new_page()
    page.set_content(html)
    expect(4, page.locator("tbody tr:visible").count())
    expect(0, page.locator("tbody b").count())
    page.fill("#filter", "food")
    expect(2, page.locator("tbody tr:visible").count())
