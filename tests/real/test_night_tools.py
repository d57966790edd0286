"""A model's tools on a real repository, called without a night."""

import re
import subprocess
from dataclasses import replace
from types import SimpleNamespace

import pytest

from nightrun.core.types import RunState
from nightrun.loop.actions import ToolError, parse_reply, render_action
from nightrun.loop.run import Run
from nightrun.real.config import Config
from nightrun.real.models.toolbox import NIGHT_TOOLBOX, schemas, to_action, to_arguments
from nightrun.real.providers.chat import Call
from nightrun.real.tools import NightTools
from nightrun.tools.keys import Keys
from nightrun.tools.runner import Runner


@pytest.fixture
def run(tmp_path):
    run = Run(tmp_path, None, str, RunState("", ()), settings=Config().settings())
    subprocess.run(["git", "init", "-q", run.work], check=True)
    with run.until_window_ends:
        yield run


@pytest.fixture
def call(run):
    """Call a tool as a model does, through the reply's text. No result may be too long for the context."""
    checkout = SimpleNamespace(work=run.work, use_scratch_git=lambda: None)
    tools = NightTools(checkout, Runner(run.work, Keys())).by_name()

    def call(name, **arguments):
        (action,) = parse_reply(render_action(to_action(Call(name, arguments), NIGHT_TOOLBOX)))
        result = tools[name](run, action)
        assert len(f"{name} {action.argument}: {result}") <= run.settings.observation_limit
        return result

    return call


def write(run, files):
    for name, text in files.items():
        (run.work / name).parent.mkdir(parents=True, exist_ok=True)
        (run.work / name).write_text(text)


@pytest.mark.parametrize("limit", [222, 1000, 17_777])
def test_following_the_headers_shows_every_line_once(run, call, limit):
    run.settings = replace(run.settings, observation_limit=limit)
    lines = [f"line{number} " + "x" * (number % 70) for number in range(1, 601)]
    write(run, {"big.txt": "\n".join(lines)})
    seen, first = [], 1
    while first:
        header, *shown = call("read", path="big.txt", first_line=first).split("\n")
        assert header.startswith(f"lines {first} to {first + len(shown) - 1} of 600")
        seen += shown
        first = int(found[1]) if (found := re.search(r"read from line (\d+)", header)) else 0
    assert seen == [f"{number}\t{line}" for number, line in enumerate(lines, 1)]


@pytest.mark.parametrize(
    ("arguments", "header"),
    [
        ({"first_line": 2, "last_line": 3}, "lines 2 to 3 of 5"),
        ({"first_line": "2", "last_line": -1}, "lines 2 to 5 of 5"),
        ({"first_line": 0, "last_line": 2}, "lines 1 to 2 of 5"),
        ({"first_line": None, "last_line": 99}, "lines 1 to 5 of 5"),
        ({"path": "a.txt:4"}, "lines 4 to 5 of 5"),
        ({"path": "a.txt:2-3"}, "lines 2 to 3 of 5"),
    ],
)
def test_a_range_can_be_given_in_each_way_that_models_give_it(run, call, arguments, header):
    write(run, {"a.txt": "x\n" * 5})
    assert call("read", **{"path": "a.txt"} | arguments).split("\n")[0] == header


def test_a_line_that_is_cut_says_so_and_shows_no_part_of_a_secret(run, call, repo):
    write(run, {"a.min.js": "x" * 1980 + repo.KEY + "x" * 100_000})
    result = call("read", path="a.min.js")
    assert result.endswith("[line cut]") and "sk-" not in result


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("read", {"path": "a.txt", "first_line": 9}, "only 5 lines"),
        ("read", {"path": "a.txt", "first_line": 4, "last_line": 2}, "not a count"),
        ("read", {"path": "a.txt", "first_line": "top"}, "whole numbers"),
        ("read", {"path": "link", "first_line": 1, "last_line": 2}, "outside the work directory"),
        ("search", {"pattern": "x", "path": ".."}, "outside the work directory"),
        ("search", {"pattern": "x", "path": "scr"}, "no file or folder scr"),
        ("blocked", {"reason": " "}, "what a person has to do"),
    ],
)
def test_a_wrong_call_gets_a_clear_error(run, call, name, arguments, message):
    write(run, {"a.txt": "x\n" * 5, "../mine.txt": "mine\n"})
    (run.work / "link").symlink_to("../mine.txt")
    with pytest.raises(ToolError, match=message):
        call(name, **arguments)


def test_search_takes_a_pattern_and_a_path(run, call):
    files = {"src/a.py": "def f1(x):\n", "src/é b.js": "f2($HOME, 'x')\n", ".github/ci.yml": "f3\n"}
    write(run, files | {".gitignore": "lib/\n", "lib/c.js": "f4\n"})

    def found(pattern, **path):
        return re.findall(r"f\d", call("search", pattern=pattern, **path))

    assert found("f[0-9]") == ["f3", "f1", "f2"]
    assert found("f[0-9]", path="src") == ["f1", "f2"]
    assert found("f[0-9]", path="*.py") == ["f1"]
    assert found("f[0-9]", path="lib") == ["f4"]
    assert call("search", pattern=r"\$HOME, 'x'") == "1 match\nsrc/é b.js:1:f2($HOME, 'x')"
    assert call("search", pattern="def f1(").startswith("1 match for the exact text")
    assert call("search", pattern="--absent") == "no matches"


def test_search_finds_each_committed_file_once_and_looks_inside_submodules(run, call):
    write(run, {".gitignore": "built.js\n", "built.js": "word\n", "a.js": "word\n", "module/b.js": "word\n"})
    subprocess.run("git add -f built.js a.js && git init -q module", shell=True, cwd=run.work, check=True)
    assert call("search", pattern="word") == "3 matches\na.js:1:word\nbuilt.js:1:word\nmodule/b.js:1:word"


def test_many_matches_and_names_are_counted_truly(run, call):
    run.settings = replace(run.settings, observation_limit=600)
    write(run, {f"many/{number}.txt": "word\n" * 3 for number in range(200)})
    header, *shown = call("search", pattern="word").split("\n")
    assert header.startswith(f"the first {len(shown)} of 600 matches")
    listed = call("list", path="many")
    assert listed.endswith(f" and {200 - listed.count('.txt')} more")


def test_long_output_keeps_its_ends_and_the_failing_tests(call):
    result = call("run", command="seq 20000; echo 'FAILED t.py::test_b - no'; seq 30000; exit 1")
    assert result.startswith("exit 1\n1\n") and result.endswith("\n30000") and "t.py::test_b" in result


def test_code_that_our_python_cannot_parse_is_written_with_a_warning(run, call):
    assert "Warning" in call("write", path="a.py", content="#\ndef f(:\n")
    assert call("edit", path="a.py", old="(:", new="(): pass") == "replaced, with the first change in line 2"
    assert (run.work / "a.py").read_text() == "#\ndef f(): pass\n"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("read", {"path": "a:b.txt", "first_line": 3, "last_line": 9}),
        ("read", {"path": "a.txt"}),
        ("search", {"pattern": "a|b"}),
        ("search", {"pattern": "a|b", "path": "src"}),
        ("note", {"text": "one\n@run two"}),
        ("edit", {"path": "a", "old": "b", "new": ""}),
    ],
)
def test_a_call_comes_back_to_the_model_as_it_was_made(name, arguments):
    (action,) = parse_reply(render_action(to_action(Call(name, arguments), NIGHT_TOOLBOX)))
    assert to_arguments(action, NIGHT_TOOLBOX) == arguments


def test_no_description_holds_a_number_that_a_model_could_copy():
    assert not re.search(r"\d", str(schemas(NIGHT_TOOLBOX)))
