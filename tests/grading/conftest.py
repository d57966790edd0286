import csv
import io
import json
import signal
import sys
import zipfile
from types import SimpleNamespace

import pytest

from course.cli import main
from course.commands import grade
from grader.answers import reference_cell
from grader.checks import run_checks
from grader.classroom.sample import filled_notebook
from grader.classroom.sandbox import find_sandbox
from grader.labs import all_labs


@pytest.fixture(scope="session")
def labs():
    return all_labs()


@pytest.fixture(scope="session")
def lab(labs):
    return labs[0]


@pytest.fixture(scope="session")
def right(lab):
    """A right answer that is not the reference."""
    return reference_cell(lab).replace("marker = ", "mine = ").replace("{marker}", "{mine}")


@pytest.fixture(scope="session")
def wrong(right):
    return right.replace("is Verdict.PASSED else", "is not Verdict.FAILED else")


@pytest.fixture(scope="session")
def notebook(lab, right):
    """Day 1's notebook as bytes. `edit(cells, at)` may change its cells, where `at` is the answer's place."""

    def make(answer=right, written="In my own words.", edit=None):
        document = json.loads(filled_notebook(lab, answer, written))
        if edit:
            edit(document["cells"], [cell["id"] for cell in document["cells"]].index("answer"))
        return json.dumps(document, indent=1, ensure_ascii=False).encode()

    return make


@pytest.fixture(scope="session")
def zipped():
    def make(files):
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return data.getvalue()

    return make


@pytest.fixture(scope="session")
def write():
    def put(folder, files):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    return put


@pytest.fixture(scope="session")
def rows():
    def read(out):
        with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["student"]: row for row in csv.DictReader(file)}

    return read


@pytest.fixture
def course(monkeypatch, capsys, tmp_path):
    """Call the command in this process, with a fixed seed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NIGHTRUN_SEED", "5")
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["course", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ending.value.code or 0, out=out, err=err)

    yield call
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture(scope="session")
def report(lab, right):
    return run_checks(lab, right, timeout=120)


@pytest.fixture
def all_right(monkeypatch, report):
    """Give every answer full marks without running it, and return that score."""
    monkeypatch.setattr(grade, "check_all", lambda answers, *_: dict.fromkeys(answers, report))
    return report.score


@pytest.fixture(scope="session")
def table():
    def read(path):
        with open(path, encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    return read


@pytest.fixture(scope="session")
def sandbox(bubblewrap, lab):
    found, why_not = find_sandbox(lab, [])
    assert found, why_not
    return found
