"""`course site` on a small copy of the course, which the tests edit."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from functools import partial

import pytest
from bs4 import BeautifulSoup

from grader.labs import all_labs

pytestmark = pytest.mark.slow

SLUG = all_labs()[0].slug
SHORT_LESSON = """\
# A short day

Some prose.

{placeholders}
```python
open({tally!r}, "a").write("ran ")
runs = lab.watch("baseline")
runs
```

```python
lab.views.growth(runs | runs.renamed("{{}} again"))
```
"""


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def tally(copy, tmp_path):
    """Shortens the copy's lesson, and has it add a word to this file whenever it runs."""
    tags = ("goals", "setup", "answer", "hint", "checks", "quiz", "explain")
    placeholders = "".join(f'```python tags=["{tag}"]\n```\n\n' for tag in tags)
    path = tmp_path / "tally"
    lesson = SHORT_LESSON.format(placeholders=placeholders, tally=str(path))
    (copy / f"course/lessons/{SLUG}.md").write_text(lesson)
    (copy / "site/samples.toml").write_text("")
    return path


@pytest.mark.exhaustive
def test_a_setting_changes_the_figure_and_a_failure_changes_nothing(course, copy, tally, tmp_path):
    out, lesson = tmp_path / "out", copy / f"course/lessons/{SLUG}.md"

    def build(code=0):
        done = course("site", "build", "--source", copy, "--out", out)
        assert done.returncode == code, done.stderr
        return BeautifulSoup((out / "days" / SLUG / "index.html").read_text(), "html.parser").article, done

    before, _ = build()
    assert "3\xa0of\xa040" in before.text

    edit(copy / "labs" / SLUG / "experiment.py", "steps: int = 3", "steps: int = 5")
    after, _ = build()
    assert "5\xa0of\xa040" in after.text
    figures = [page.select_one(".nr-figure") for page in (before, after)]
    assert figures[0]["aria-label"] != figures[1]["aria-label"]
    assert figures[0].svg != figures[1].svg
    assert tally.read_text() == "ran ran "

    edit(lesson, "Some prose.", "[Lost](../../docs/learners.md#nowhere)")
    kept, done = build(code=2)
    assert "#nowhere" in done.stderr
    assert kept == after

    edit(lesson, 'runs = lab.watch("baseline")', "runs = 1 / 0")
    kept, done = build(code=2)
    assert "Day 1" in done.stderr and "ZeroDivisionError" in done.stderr
    assert kept == after
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy", "out", "tally"]


@pytest.mark.exhaustive
def test_an_installed_package_with_no_npm_builds_a_day_and_a_doc_that_are_new(copy, tally, tmp_path):
    (copy / "labs" / SLUG).rename(copy / "labs/day-08-more")
    (copy / f"course/lessons/{SLUG}.md").rename(copy / "course/lessons/day-08-more.md")
    (copy / "docs/new.md").write_text(
        "# New\n\n[A test](../tests/x.py), [a day](../course/lessons/day-08-more.md)"
    )
    (copy / "pyproject.toml").unlink()
    for name in ("labs", "site", "docs"):  # as in a wheel
        shutil.move(copy / name, copy / "course/_data" / name)
    command = [sys.executable, "-P", "-m", "course", "site", "build"]
    (programs := tmp_path / "bin").mkdir()
    for name in ("git", "sh", "env"):
        (programs / name).symlink_to(shutil.which(name))
    environment = os.environ | {"PYTHONPATH": str(copy), "PATH": str(programs)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "Left out the editor" in done.stderr, done.stderr
    day = (tmp_path / "build/site/days/day-08-more/index.html").read_text()
    assert "NotImplementedError" in day and "Run the checks" not in day
    home = BeautifulSoup((tmp_path / "build/site/index.html").read_text(), "html.parser")
    assert {"days/day-08-more/", "docs/new/"} <= {link["href"] for link in home.select(".md-nav a")}
    assert "Day 8" in home.select_one(".site-week").text
    assert "new on Day 8" in home.select_one(".site-new").text


def test_serve_shows_an_edit_to_the_prose_without_running_anything(copy, tally):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def wait_for(*words):
        for _ in range(900):
            try:
                page = direct.open(f"http://127.0.0.1:{port}/days/{SLUG}/").read().decode()
                if all(each in page for each in words):
                    return
            except OSError:
                assert server.poll() is None
            time.sleep(0.2)
        pytest.fail(f"the page never said {words!r}")

    command = [sys.executable, "-P", "-m", "course", "site", "serve", f"--port={port}", f"--source={copy}"]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as server:
        try:
            wait_for("Some prose.")
            edit(copy / f"course/lessons/{SLUG}.md", "Some prose.", "Other prose.")
            edit(copy / "labs" / SLUG / "lab.toml", 'goals = [\n    "', 'goals = [\n    "Reworded. ')
            wait_for("Other prose.", "Reworded. ")
        finally:
            server.send_signal(signal.SIGINT)
        assert f"http://127.0.0.1:{port}/" in server.stdout.read()
    assert server.returncode == 0
    assert tally.read_text() == "ran "


def test_serve_names_a_port_that_is_taken(course):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = course("site", "serve", "--port", taken.getsockname()[1])
    assert done.returncode == 2 and "in use" in done.stderr


@pytest.mark.parametrize(
    ("flags", "said"),
    [("--day=99", "no Day 99"), ("--source=.", "top folder of a clone"), ("--site-url=here", "https://")],
)
def test_bad_flags_are_explained(course, tmp_path, flags, said):
    done = course("site", "build", flags, cwd=tmp_path)
    assert done.returncode == 2 and said in done.stderr
    assert list(tmp_path.iterdir()) == []
