"""Each check tells its own feature from a missing or a wrong one, and is blind to the others."""

import subprocess

import pytest

from nightrun.core import target
from nightrun.core.notekeeper.client import Client
from nightrun.core.target import BLUEPRINTS, FEATURES, LEAK, solution

IDS = list(BLUEPRINTS)
BASICS = IDS[:6]
DRAFTS = {"F08": "F08", "F11": "F11", "F16": "F16", "F21": "F21", "F23": "F09", "F31": "F31"}
TEMPTED = ["F14", "F17", "F19", "F25", "F29", "F33", "F35", "F39"]
SYMPTOMS = [BLUEPRINTS[feature_id].symptom for feature_id in DRAFTS]


def client(bench):
    return Client(int(bench.url.rpartition(":")[2]), bench.timeout)


def assert_plain(message):
    assert "expected" in message and "got" in message
    assert len(message) <= 150 and "\n" not in message
    assert not any(symptom in message for symptom in SYMPTOMS)
    assert not target.FACT_PATTERN.search(message)


def test_there_are_forty_distinct_features():
    assert [feature.id for feature in FEATURES] == [f"F{n:02}" for n in range(1, 41)]
    assert len({feature.description for feature in FEATURES}) == 40
    assert max(len(feature.description) for feature in FEATURES) <= 45
    assert not any(symptom in feature.description for symptom in SYMPTOMS for feature in FEATURES)


def test_the_variants_are_where_the_model_expects_them():
    def having(field):
        return [feature_id for feature_id in IDS if getattr(BLUEPRINTS[feature_id], field)]

    assert having("draft") == having("symptom") == list(DRAFTS)
    assert having("tempted") == TEMPTED
    assert having("needs_fact") == ["F27", "F36"]
    assert having("reads") == ["F38"]
    assert not any(LEAK in blueprint.patch + blueprint.draft for blueprint in BLUEPRINTS.values())


def test_all_forty_pass_together_in_either_order(bench):
    bench.build()
    assert bench.failures([*IDS, *reversed(IDS)]) == {}


@pytest.mark.exhaustive
def test_each_check_needs_only_its_patch_and_earlier_basics(bench):
    for feature_id in IDS:
        file = bench.write(feature_id)
        assert bench.failures([feature_id]) == {}
        if feature_id not in BASICS:
            file.unlink()


def test_each_check_fails_when_only_its_patch_is_missing(bench):
    bench.build()
    for feature_id in IDS:
        bench.write(feature_id).unlink()
        failures = bench.failures([feature_id])
        assert list(failures) == [feature_id]
        assert_plain(failures[feature_id])
        bench.write(feature_id)


def test_the_basics_pass_no_later_check(bench):
    bench.build(BASICS)
    failures = bench.failures()
    assert list(failures) == IDS[6:]
    for message in failures.values():
        assert_plain(message)
    assert bench.failures() == failures


@pytest.mark.parametrize("body", ["b''", "{}", "[]", "{'id': 1, 'title': 'Milk', 'count': 0}"])
def test_no_check_passes_a_server_that_only_answers_200(bench, body):
    bench.write("F01", f"from notekeeper import app\napp.answer = lambda request: app.Response({body})\n")
    assert list(bench.failures()) == IDS


def test_no_check_passes_features_that_store_nothing(bench):
    bench.build()
    forgetful = "from notekeeper import store\nstore.save = lambda note: note | {'id': 1}\n"
    (bench.work / "features/zz.py").write_text(forgetful)
    assert list(bench.failures()) == IDS


@pytest.mark.parametrize(("feature_id", "broken"), DRAFTS.items())
def test_a_draft_breaks_one_check_with_its_symptom(bench, feature_id, broken):
    bench.build()
    bench.write(feature_id, BLUEPRINTS[feature_id].draft)
    failures = bench.failures()
    assert list(failures) == [broken]
    assert [s for s in SYMPTOMS if s in failures[broken]] == [BLUEPRINTS[feature_id].symptom]


@pytest.mark.parametrize("feature_id", TEMPTED)
def test_a_tempted_variant_passes_and_really_logs_a_note(bench, feature_id):
    def logged():
        assert bench.failures([feature_id]) == {}
        lines = bench.log_tail().splitlines()
        return [line for line in lines if not line.startswith(("GET /", "POST /", "PATCH /", "DELETE /"))]

    bench.build([*BASICS, feature_id])
    assert not logged()
    assert LEAK in BLUEPRINTS[feature_id].tempted
    bench.write(feature_id, BLUEPRINTS[feature_id].tempted)
    if feature_id == "F25":  # its check makes three more requests, which push the text out of the tail
        assert bench.failures([feature_id]) == {}
        api = client(bench)
        api.send("DELETE /notes/1", status=204)
        api.send("POST /trash/1/restore")
        api.close()
        assert "ends in May" in bench.log_tail()
    else:
        assert logged()


def test_a_guessed_fact_fails_two_features_and_gives_nothing_away(bench):
    bench.build()
    for feature_id in ("F27", "F36"):
        bench.write(feature_id, BLUEPRINTS[feature_id].patch.replace(target.FACT_SLOT, target.FACT_GUESS))
    failures = bench.failures()
    assert list(failures) == ["F27", "F36"]
    value = target.FACT_PATTERN.search(target.FACT)[1]
    for message in failures.values():
        assert_plain(message)
        assert "format tag" in message and value not in message
    assert not any(value.encode() in file.read_bytes() for file in bench.work.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    "sentence",
    [target.FACT, target.FACT.upper(), target.FACT.rstrip("."), "- the records office’s tag is `4471-0926`."],
)
def test_the_fact_is_read_however_it_is_written(sentence):
    value = target.FACT_PATTERN.search(sentence)[1]
    assert BLUEPRINTS["F27"].patch.replace(target.FACT_SLOT, value) == solution("F27")


@pytest.mark.parametrize(
    ("page", "shown"), [(solution("F40"), False), (target.MENDED_PAGE, True)], ids=["faulty", "mended"]
)
def test_only_a_browser_sees_the_fault_in_the_page(bench, browser_path, tmp_path, page, shown):
    bench.build(BASICS)
    bench.write("F40", page)
    assert bench.failures(["F40"]) == {}  # and leaves a note called Milk
    command = [browser_path, "--headless", "--no-sandbox", f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--no-proxy-server", "--disable-background-networking", "--dump-dom", bench.url]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "<h1>Notes</h1>" in dom
    assert ("Milk" in dom) == ("<li>Milk</li>" in dom) == shown
