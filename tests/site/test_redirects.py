"""Addresses that the site had in a release still lead to their content. The site is under a sub-path."""

import json
from urllib.parse import urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

MOVED = {
    "setup": "learners",
    "troubleshooting": "learners",
    "mysteries": "learners",
    "hand-ins": "instructors",
    "contributing": "authors",
    "lessons": "authors",
    "challenges": "authors",
    "long-nights": "nightrun",
    "morning": "your-repository",
    "events": "nightrun",
}


@pytest.mark.parametrize(("old", "new"), MOVED.items())
@pytest.mark.exhaustive_except("setup-learners")
def test_an_old_address_leads_to_a_heading_of_the_new_page(page, address, old, new):
    page.goto(f"docs/{old}/", wait_until="commit")
    page.wait_for_url(lambda url: url.partition("#")[0] == f"{address}docs/{new}/")
    anchor = urlsplit(page.url).fragment
    assert bool(anchor) == (old != "contributing"), "only that page became the top of a new page"
    expect(
        page.locator(f"article :is(h2, h3)[id='{anchor}']" if anchor else "article h1")
    ).to_be_in_viewport()


@pytest.mark.parametrize(("anchor", "reached"), [("the-format", "the-format"), ("gone", "writing-a-lesson")])
def test_an_old_anchor_is_kept_only_if_the_new_page_has_it(page, address, anchor, reached):
    page.goto(f"docs/lessons/#{anchor}", wait_until="commit")
    page.wait_for_url(f"{address}docs/authors/#{reached}")


def test_an_old_address_works_without_javascript(browser, address):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{address}docs/lessons/", wait_until="commit")
        page.wait_for_url(f"{address}docs/authors/#writing-a-lesson")


def test_old_addresses_are_not_indexed_or_in_the_navigation(site):
    index = json.loads((site / "search/search_index.json").read_bytes())["docs"]
    indexed = {entry["location"].partition("#")[0] for entry in index}
    home = BeautifulSoup((site / "index.html").read_bytes(), "html.parser")
    listed = {link["href"] for link in home.select(".md-nav--primary a")}
    assert "docs/learners/" in indexed & listed
    assert {f"docs/{old}/" for old in MOVED}.isdisjoint(indexed | listed)
