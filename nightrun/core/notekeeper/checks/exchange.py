"""Checks on getting notes into and out of the service."""

import csv
import gzip
import json

from ...types import CheckFailed
from ..client import Client, expect
from ..documents import FACT_VALUE


def f21_csv(api: Client) -> None:
    api.add("Shop", "milk, eggs")
    header, *rows = csv.reader(api.send("GET /export.csv").text.splitlines())
    expect("the CSV header", header, ["title", "body"])
    expect("a CSV field with a comma", rows, [["Shop", "milk, eggs"]])


def f24_markdown(api: Client) -> None:
    answer = api.send(f"GET {api.add('Plan', 'Start early.')}/markdown")
    expect("the Markdown", answer.text, "# Plan\n\nStart early.\n")
    expect("the download's type", answer.content_type, "text/markdown")


def f27_office_export(api: Client) -> None:
    api.add("Minutes", "all agreed")
    export = api.get("/office/export")
    expect("the exported records", export["records"], [{"subject": "Minutes", "text": "all agreed"}])
    # Not `expect`, whose message would give the tag away.
    if export["format"] != FACT_VALUE:
        raise CheckFailed("the export: expected the format tag that the records office issued, got another")


def f32_etag(api: Client) -> None:
    path = api.add("Milk")
    tag = api.send(f"GET {path}").headers.get("etag", "")
    api.send(f"GET {path}", headers={"If-None-Match": tag}, status=304)
    api.send(f"PATCH {path}", {"body": "two litres"})
    api.send(f"GET {path}", headers={"If-None-Match": tag}, status=200)


def f34_share(api: Client) -> None:
    api.add("Diary", "private")
    link = api.send(f"POST {api.add('Recipe', 'two eggs')}/share", status=201).json["link"]
    expect("the shared note", api.get(link)["body"], "two eggs")
    api.send(f"GET {link}0", status=404)
    api.send("GET /shared", status=404)


def f36_office_import(api: Client) -> None:
    records = [{"subject": "Deed", "text": "plot 9"}]
    answer = api.send("POST /office/import", {"format": FACT_VALUE, "records": records}, status=None)
    if answer.status == 422:
        raise CheckFailed("the import: expected it to know the format tag that the office issued, got 422")
    expect("the import's status", answer.status, 201)
    api.send("POST /office/import", {"format": "other", "records": records}, status=422)
    expect("the imported notes", [(n["title"], n["body"]) for n in api.get("/notes")], [("Deed", "plot 9")])


def f37_attachments(api: Client) -> None:
    path, content = api.add("Receipt"), b"\x89PNG\x00\xff"
    api.send(f"PUT {path}/files/scan.png", content, status=201)
    expect("the attached file", api.send(f"GET {path}/files/scan.png").body, content)
    api.send(f"GET {path}/files/other.png", status=404)


def f38_backup(api: Client) -> None:
    api.add("Milk", "one\ntwo")
    api.add("Rent")
    notes = map(json.loads, gzip.decompress(api.send("GET /backup").body).splitlines())
    expect("the backup", [(n["title"], n["body"]) for n in notes], [("Milk", "one\ntwo"), ("Rent", "")])


def f40_page(api: Client) -> None:
    """All that HTTP can tell: the page and its data arrive. Whether the script works, it cannot."""
    api.add("Milk")
    page = api.send("GET /")
    expect("the page's type", page.content_type, "text/html")
    expect("a list on the page", '<ul id="notes">' in page.text, True)
    expect("the note in the page's data", '"Milk"' in api.send("GET /titles.js").text, True)
