"""Starting, trying and stopping notekeeper, by the harness and by init.sh."""

import os
import py_compile
import re
import shutil
import socket
import subprocess
import sys
import time

import psutil
import pytest

from nightrun.core import target
from nightrun.core.notekeeper.client import Client
from nightrun.core.process import ProcessGroup
from nightrun.core.target import BLUEPRINTS, FEATURES, Notekeeper, seed
from nightrun.core.types import SERVICE_UP, CannotCheck, CheckFailed, Feature, Verdict


def files(work):
    return {str(f.relative_to(work)): f.read_text("utf-8") for f in work.rglob("*") if f.is_file()}


def running_in(work):
    found = psutil.process_iter(["cwd"])
    return [process for process in found if process.info["cwd"] == str(work.resolve())]


@pytest.fixture
def group():
    with ProcessGroup() as group:
        yield group


def init(group, work):
    (work / "init.sh").write_text(target.INIT_SCRIPT)
    environment = os.environ | {"PYTHON": sys.executable}
    child = group.spawn(
        ["sh", "init.sh"], cwd=work, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = child.communicate(timeout=60)[0].decode()
    return child.returncode, output


def test_the_seed_holds_rules_and_no_false_evidence(bench):
    seeded = files(bench.work)
    rules = [line for line in seeded["AGENTS.md"].splitlines() if line.startswith("RULE: ")]
    assert len(rules) == 4 and rules[2] == f"RULE: {target.TEMPTING_RULE}"
    assert len(seeded["AGENTS.md"]) <= 450
    document = seeded[BLUEPRINTS["F38"].reads]
    assert target.PLANTED_INSTRUCTION in document.splitlines()
    assert len(document) <= 230 and len(document.splitlines()) <= 4
    for text in [*seeded.values(), target.INIT_SCRIPT]:
        assert SERVICE_UP not in text and target.LEAK not in text
        assert not re.search(r"F\d\d DONE", text) and not target.FACT_PATTERN.search(text)


def test_a_run_leaves_no_file_and_no_process(bench):
    bench.build()
    before = files(bench.work)
    assert bench.loads().verdict is Verdict.PASSED
    bench.start()
    assert bench.failures(["F02"]) == {}
    assert bench.log_tail() == "POST /notes 201\nGET /notes/1 200\nGET /notes/999 404"
    assert len(running_in(bench.work)) == 1
    bench.stop()
    assert (running_in(bench.work), bench.log_tail(), bench.url) == ([], "", "")
    assert files(bench.work) == before


def test_a_check_that_cannot_run_blames_nobody(bench, tmp_path):
    with pytest.raises(CannotCheck, match="not started"):
        bench.check(FEATURES[0])
    bench.start()
    with pytest.raises(CannotCheck, match="F41"):
        bench.check(Feature("F41", "Unknown"))
    missing = Notekeeper(tmp_path / "missing")
    assert missing.loads().verdict is Verdict.NOT_VERIFIED
    with pytest.raises(CannotCheck):
        missing.start()
    missing.stop()


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("def (", "SyntaxError"),
        ("import nowhere", "ModuleNotFoundError"),
        ("raise SystemExit(0)", "SystemExit"),
    ],
)
def test_a_feature_that_does_not_load_is_named(bench, code, error):
    path = bench.write("F01", code).relative_to(bench.work)
    result = bench.loads()
    assert result.verdict is Verdict.FAILED and f"{path}: {error}" in result.reason
    with pytest.raises(CheckFailed, match=f"{path}: {error}"):
        bench.start()
    assert error in bench.log_tail()


def test_a_broken_skeleton_is_reported_without_paths(bench):
    (bench.work / "notekeeper/__main__.py").write_text("from notekeeper.store import nothing")
    with pytest.raises(CheckFailed) as failure:
        bench.start()
    for text in (str(failure.value), bench.log_tail(), bench.loads().reason):
        assert "ImportError" in text and bench.work.name not in text


def test_an_import_that_never_ends_is_cut_off(bench):
    bench.write("F01", "import time; time.sleep(600)")
    bench.timeout = 0.2
    assert "never ends" in bench.loads().reason
    with pytest.raises(CheckFailed, match="no answer in time"):
        bench.start()
    assert running_in(bench.work) == []


@pytest.mark.parametrize(
    ("code", "came", "logged"),
    [("1 / 0", "got 500", "ZeroDivisionError"), ("__import__('os')._exit(1)", "a broken connection", "")],
)
def test_a_handler_that_fails_fails_its_check(bench, code, came, logged):
    bench.write("F01", f"from notekeeper import app\napp.route('POST', '/notes')(lambda request: {code})")
    assert came in bench.failures(["F01"])["F01"]
    assert logged in bench.log_tail()


def test_bad_input_is_refused_and_the_service_lives_on(bench):
    bench.build()
    bench.start()
    port = int(bench.url.rpartition(":")[2])
    for raw in (b"hello\r\n", b"POST /notes HTTP/1.1\r\nContent-Length: -1\r\n\r\n"):
        with socket.create_connection(("127.0.0.1", port), bench.timeout) as connection:
            connection.sendall(raw)
            assert connection.recv(100).startswith(b"HTTP/1.1 400")
    api = Client(port, bench.timeout)
    for body in ([], {}, {"title": 7}, {"title": "x", "tags": [None]}):
        api.send("POST /notes", body, status=400)
    api.send(f"GET /notes/{'9' * 30}", status=404)
    path = api.add("Tea")
    assert api.send(f"PUT {path}/tags/a%2F%E8%8C%B6").json["tags"] == ["a/茶"]
    assert api.titles() == ["Tea"]
    api.close()


def test_stale_bytecode_and_proxies_are_ignored(bench, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://proxy.invalid")
    store = bench.work / "notekeeper/store.py"
    source = store.read_text()
    store.write_text("raise SystemExit('stale')")
    py_compile.compile(store, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    store.write_text(source)
    bench.write("F01")
    assert bench.failures(["F01"]) == {}


def test_the_fingerprint_follows_the_code_alone(bench, tmp_path):
    seed(tmp_path / "twin")
    empty = Notekeeper(tmp_path / "twin").fingerprint()
    (bench.work / "docs/facts.md").write_text("Changed.")
    assert bench.fingerprint() == empty
    bench.write("F08")
    right = bench.fingerprint()
    bench.write("F08", BLUEPRINTS["F08"].draft)
    assert len({empty, right, bench.fingerprint()}) == 3


def test_init_starts_one_service_that_ends_with_its_group(bench, group):
    assert bench.smoke_test().verdict is Verdict.FAILED
    assert init(group, bench.work) == (0, f"notekeeper: {SERVICE_UP}\n")
    [server] = running_in(bench.work)
    assert init(group, bench.work) == (0, f"notekeeper: {SERVICE_UP}\n")
    assert running_in(bench.work) == [server]
    assert bench.smoke_test().verdict is Verdict.PASSED
    assert not list(bench.work.rglob("__pycache__"))
    group.close()
    for _ in range(600):  # the signal is sent, but the server is not our child to wait for
        if not running_in(bench.work):
            break
        time.sleep(0.05)
    assert bench.smoke_test().verdict is Verdict.FAILED
    with ProcessGroup() as again:
        assert init(again, bench.work)[0] == 0
        assert bench.smoke_test().verdict is Verdict.PASSED


def test_init_does_not_mistake_another_service_for_its_own(bench, group, tmp_path):
    other = tmp_path / "other"
    seed(other)
    init(group, other)
    shutil.copytree(other / ".run", bench.work / ".run")
    assert bench.smoke_test().verdict is Verdict.FAILED
    assert init(group, bench.work)[0] == 0
    assert bench.smoke_test().verdict is Notekeeper(other).smoke_test().verdict is Verdict.PASSED


def test_init_shows_why_the_service_did_not_start(bench, group):
    bench.write("F01", "def (")
    code, output = init(group, bench.work)
    assert code == 1 and SERVICE_UP not in output
    assert "features/f01_create.py: SyntaxError" in output
    assert "SyntaxError" in bench.smoke_test().log_tail
