"""Where each feature stands, and how the report and the terminal tell it."""

from dataclasses import replace
from html.parser import HTMLParser

import pytest

from nightrun.commands.terminal import EXIT_CODES, print_features, print_summary
from nightrun.core.types import Feature, Outcome, RunState
from nightrun.disk.confirmed import write_confirmed
from nightrun.disk.events import EventLog
from nightrun.disk.state import load_state, lock_folder, save_state
from nightrun.morning.charts import context_chart, progress_chart
from nightrun.morning.report import render_report, write_report
from nightrun.morning.standings import read_morning

MARKUP = "</pre><script>document.title='ran'</script><b id=\"bold\">{{ 7 * 7 }} [red]\x1b[2J"
FEATURES = (
    Feature("A", "Passes", True, "true"),
    Feature("B", f"Stuck {MARKUP}", False, "false"),
    Feature("C", "Has no check", True),
    Feature("D", "Its check cannot run", False, "exit 77"),
    Feature("E", "Not reached " + "x" * 200, False, "true"),
    Feature("F", "Failed once", False, "false"),
)


@pytest.fixture
def home(tmp_path):
    """A repository's run, with a feature in each condition and markup wherever a model can put text."""
    log = EventLog(tmp_path)

    def step(number, feature, verdict, size, window=1):
        text = dict.fromkeys(["reply", "reason", "observation"], MARKUP) | {"actions": [], "code": "a"}
        log.append(
            "step", number=number, window=window, feature=feature, verdict=verdict, context="x" * size, **text
        )
        log.append("usage", input_tokens=1000, output_tokens=30)

    log.append("start", code="a", total=6)
    step(1, "A", "failed", 1000)
    step(2, "A", "passed", 4000)
    log.append("green", step=2, feature="A", commit="abcdef0123")
    log.append("compaction", step=3, before=5000, after=2000)
    step(3, "B", "failed", 2000)
    log.append("intervention", step=3, action="switch task", feature="B", reason=MARKUP)
    log.append("refusal", step=4, action=MARKUP, reason="It is outside.")
    log.append("start", code="a", total=6)
    log.append("judgement", feature="C", verdict="pass", reason=MARKUP)
    step(4, "D", "not verified", 1000, window=2)
    step(5, "F", "failed", 1000, window=2)
    log.append("end", outcome="stalled", reason="A person is needed for B.")
    state = RunState("Task", FEATURES, steps=5, set_aside={"B": f"Why: {MARKUP}"}, outcome=Outcome.STALLED)
    save_state(tmp_path, state)
    return tmp_path


class Page(HTMLParser):
    def __init__(self, home):
        super().__init__()
        self.tags, self.attributes, self.pieces = set(), set(), []
        self.feed(render_report(read_morning(home)))
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= set(dict(attributes))

    def handle_data(self, data):
        self.pieces.append(data)


def test_each_feature_has_its_status(home):
    morning = read_morning(home)
    statuses = [feature["status"] for feature in morning.to_json()["features"]]
    assert statuses == ["passed", "failed", "unverified", "unverified", "pending", "failed"]
    assert [each.feature.id for each in morning.needs_a_person] == ["B", "C", "D"]


def test_a_run_with_no_outcome_is_going_only_while_its_lock_is_held(home):
    save_state(home, replace(load_state(home), outcome=None))
    with (home / "events.jsonl").open("a") as log:
        log.write('{"version": 1, "kind": "st')
    lock = lock_folder(home)
    assert read_morning(home).condition == "running"
    lock.release()
    assert read_morning(home).condition == "interrupted"
    assert "Resume the run before you change anything" in Page(home).text


def test_the_charts_plot_the_log(home):
    morning = read_morning(home)
    context, progress = context_chart(morning), progress_chart(morning)
    assert context.line == "20.0,75.0 40.0,0.0 60.0,50.0 80.0,75.0 100.0,75.0"
    assert {mark.title for mark in context.marks} == {
        "step 1: window",
        "step 4: window",
        "step 3: compaction",
    }
    assert progress.line == "20.0,100.0 40.0,83.33 60.0,83.33 80.0,83.33 100.0,83.33"
    assert [mark.x for mark in progress.marks] == [20, 60, 100]


def test_the_chart_falls_when_a_pass_is_taken_back(home):
    EventLog(home).append("rejection", step=5, feature="A", reason="No.", commit="0123456789")
    save_state(home, replace(load_state(home), features=(replace(FEATURES[0], passes=False), *FEATURES[1:])))
    assert progress_chart(read_morning(home)).line.endswith("80.0,83.33 100.0,100.0")


def test_the_report_tells_the_night(home):
    text = Page(home).text
    for expected in (
        "Stalled: 1 of 6 features verified",
        "A person is needed for B.",
        "It has no check",
        "abcdef0",
        "switch task",
        "It is outside.",
        "The previous process ended without an outcome.",
        "The total is 9,000.",
        "tokens sent5,000",
        "A second model says pass (an opinion, not a check)",
    ):
        assert expected in text


def test_model_text_stays_text_and_the_page_needs_nothing_else(home):
    page = Page(home)
    assert f"Why: {MARKUP}" in page.text
    assert "svg" in page.tags
    assert not page.tags & {"script", "link", "img"}
    assert not page.attributes & {"id", "src", "href"}


def test_a_run_that_has_taken_no_step_has_a_report(tmp_path):
    save_state(tmp_path, RunState("Task", FEATURES[4:]))
    assert "Not started: 0 of 2 features verified" in Page(tmp_path).text


def test_the_terminal_gets_no_control_characters(home, capsys):
    print_features(read_morning(home))
    print_summary(read_morning(home))
    printed = capsys.readouterr().out
    assert "\x1b[2J" not in printed
    for expected in ("[red]", "Needs your attention", "5,000 tokens sent, 150 received", "not a check"):
        assert expected in printed


def test_every_outcome_has_its_exit_code():
    assert {outcome: EXIT_CODES[outcome] for outcome in Outcome} == {
        "done": 0,
        "stalled": 3,
        "budget": 4,
        "crashed": 5,
    }


def test_the_page_fits_a_phone_in_light_and_dark(home, chromium):
    address, backgrounds = write_report(read_morning(home)).as_uri(), set()
    for scheme in ("light", "dark"):
        page = chromium.new_page(viewport={"width": 360, "height": 700}, color_scheme=scheme)
        page.goto(address)
        page.locator(".words summary").click()
        page.locator("main summary").first.click()
        assert page.title() == "Morning report: 1 of 6 verified"
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator(".chart polyline").first.bounding_box()["width"] > 150
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        page.close()
    assert len(backgrounds) == 2


def test_the_report_names_flaky_checks_and_folds_an_outage(home):
    log = EventLog(home)
    log.append("flaky", step=5, feature="A", reason="`true` exited with 1.")
    for _ in range(10):
        log.append("fault", reason="Overloaded.")
        log.append("wait", seconds=1800)
    text = Page(home).text
    assert "A`true` exited with 1." in text.partition("Flaky checks")[2].partition("Interventions")[0]
    assert text.count("Overloaded.") == 1 and "10 attempts failed, with 5 h of waiting" in text


def test_a_pass_that_no_fresh_clone_has_confirmed_is_not_verified(home, capsys):
    write_confirmed(home, "an earlier commit", [])
    print_features(morning := read_morning(home))
    print_summary(morning)
    assert morning.to_json()["features"][0]["status"] == "unconfirmed"
    for text in (capsys.readouterr().out, Page(home).text):
        assert "0 of 6 features verified, 1 unconfirmed" in text
