"""The report and the log reader on long logs: their memory, what they leave out, and their links."""

import base64
import functools
import itertools
import json
import random
import re
import sys
import tarfile
import tracemalloc
import zlib

import pytest
from playwright.sync_api import expect

from nightrun.commands.log import log as show_log
from nightrun.core.types import Feature, HarnessError, RunState
from nightrun.disk.events import EventLog, read_events, read_outline
from nightrun.disk.state import save_state
from nightrun.morning import packing, reader, report
from nightrun.morning.standings import read_morning

STEPS = 60


def noise(rng, size):
    return base64.encodebytes(rng.randbytes(size * 3 // 4)).decode()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A night whose contexts share one line and do not compress, in batches of five steps."""
    monkeypatch.setattr(packing, "_BATCH", 105_000)
    rng, log = random.Random(0), EventLog(tmp_path)
    log.append("start", code="a", total=1)
    for number in range(1, STEPS + 1):
        if number == 30:
            log.append("fault", step=29, error="TransientError", reason="Overloaded.")
        texts = {"context": f"RULE: 绿茶 \ud800\r\n{noise(rng, 20_000)}", "reply": noise(rng, 1000)}
        verdict = {"feature": "A", "verdict": "failed", "reason": "No.", "observation": "No."}
        log.append("step", number=number, window=1, actions=[], code="a", **texts, **verdict)
    save_state(tmp_path, RunState("Task", (Feature("A", "Stuck", False, "false"),), steps=STEPS))
    return tmp_path


def unpacked(log):
    """Each event's texts, read as reader.js reads them."""

    def inflate(data):
        return json.loads(zlib.decompress(base64.b64decode(data)))

    parts = [[text for _, text in item["parts"]] for item in inflate(log.headlines)]
    for layers in log.batches:
        lines = []
        for layer in map(inflate, layers):
            lines += layer["lines"]
            for event, place, distances in layer["texts"]:
                parts[event][place] = "\n".join(lines[number] for number in itertools.accumulate(distances))
    return parts


@pytest.mark.parametrize(
    ("limit", "contexts", "replies"), [(10**7, 0, 0), (535_000, 40, 0), (240_000, 50, 35), (5000, 60, 60)]
)
def test_what_is_left_out_is_the_oldest_and_is_said_and_the_rest_is_whole(home, limit, contexts, replies):
    items = list(reader.as_items(read_events(home)))
    log = packing.pack(items, limit)
    assert log.contexts_left_out == contexts
    assert log.replies_left_out == pytest.approx(replies, rel=0.2)  # versions of zlib differ a little
    assert len(log.headlines) + sum(len(layer) for batch in log.batches for layer in batch) <= limit
    for item, texts in zip(items, unpacked(log), strict=True):
        expected = [text for _, text in item.parts]
        if item.kind == "step":
            expected[0] = expected[0] if item.step > contexts else None
            expected[1] = expected[1] if item.step > log.replies_left_out else None
        assert texts == expected


def test_contexts_that_extend_each_other_are_stored_once():
    rng, entries, items = random.Random(0), [], []
    for step in range(1, 41):
        entries.append(reply := noise(rng, 2500))
        parts = [("Context", "".join(entries[:-1])), ("Reply", reply)]
        items.append(packing.Item("step", step, 0, "", "", "plain", parts))
    assert packing.pack(items, limit=round(1.2 * len("".join(entries)))).contexts_left_out == 0


@pytest.mark.parametrize("read", [read_morning, read_outline])
def test_reading_a_night_never_holds_its_contexts(home, read):
    tracemalloc.start()
    try:
        read(home)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (home / "events.jsonl").stat().st_size / 3


def test_a_nights_code_does_not_read_the_whole_log(pytestconfig):
    """A comparison may, since its runs are short and it counts their calls."""
    sources = [*pytestconfig.rootpath.glob("nightrun/**/*.py")]
    readers = {path.name for path in sources if re.search(r"\bread_events\(", path.read_text())}
    assert readers == {"events.py", "audit.py", "comparison.py"}


@pytest.mark.exhaustive
def test_the_pages_lead_to_each_other_and_the_command_shows_what_is_left_out(
    home, chromium, monkeypatch, capsys
):
    monkeypatch.setattr(reader, "pack", functools.partial(packing.pack, limit=535_000))
    (home / "elsewhere").mkdir()
    written = report.write_report(read_morning(home), home / "elsewhere/#1 night.html")
    page = chromium.new_page(viewport={"width": 390, "height": 700})
    page.goto(written.as_uri())
    page.locator("li", has_text="Overloaded.").get_by_role("link", name="step 30").click()
    expect(page.locator(".detail h2")).to_contain_text("step 30 ")
    expect(page.locator("#left-out")).to_contain_text("leaves out the contexts up to step 40.")
    expect(page.locator("pre").first).to_contain_text("nightrun log --step 30")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("listbox").press("ArrowUp")
    expect(page.locator(".detail h2")).to_contain_text("fault Overloaded. at step 30")

    steps = [event for event in read_events(home) if event["kind"] == "step"]
    page.get_by_label("Search the log").fill("rule: 绿")
    expect(page.get_by_role("status")).to_have_text("Found in 20 of 62 events.")
    page.get_by_role("spinbutton").fill("41")
    expect(page.locator("pre").first).to_contain_text(steps[40]["context"].split()[-1])
    page.get_by_label("Compare with").select_option(label="the previous step")
    expect(page.locator(".detail summary").first).to_contain_text("not compared")
    page.get_by_role("link", name="The morning report").click()
    expect(page).to_have_title("Morning report: 0 of 1 verified")
    page.close()

    sys.stdout.reconfigure(errors="replace")  # as `main` does
    show_log(home, step=30)
    printed = capsys.readouterr().out
    assert all(line in printed for line in steps[29]["context"].split()[3:]) and "Overloaded." in printed
    assert steps[28]["reply"].split()[0] not in printed
    with pytest.raises(HarnessError, match="no step 99"):
        show_log(home, step=99)


def test_with_no_room_for_the_reader_the_report_is_written_and_leads_to_no_old_one(home, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    (home / "log.html").write_text("of an earlier night")
    monkeypatch.setattr(report, "write_reader", full)
    assert "log.html" not in report.write_report(read_morning(home)).read_text()
    assert not (home / "log.html").exists()


@pytest.mark.exhaustive
@pytest.mark.parametrize(("release", "folder"), [("9bb60f7", ".nightrun"), ("d98a36f", "repo/.git/nightrun")])
def test_the_logs_of_earlier_releases_open_whole(tmp_path, pytestconfig, chromium, release, folder):
    with tarfile.open(pytestconfig.rootpath / f"tests/real/nights-{release}.tar.xz") as archive:
        for name in ("events.jsonl", "state.json"):
            (tmp_path / name).write_bytes(archive.extractfile(f"stopped/{folder}/{name}").read())
    assert "1 of 2 verified" in report.write_report(read_morning(tmp_path)).read_text()
    page = chromium.new_page()
    page.goto((tmp_path / "log.html").as_uri())
    events = read_events(tmp_path)
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(len(events))
    shown = page.evaluate(
        "unpack(data).then((all) => all.map((item) => item.parts.map(([, t]) => String(t))))"
    )
    assert shown == [[text for _, text in item.parts] for item in reader.as_items(events)]
    assert next(event["context"] for event in events if event["kind"] == "step") in itertools.chain(*shown)
    page.close()
