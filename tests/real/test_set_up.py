"""Lists as people have them, what `init` makes of a project, and what it protects."""

import json
import subprocess

import pytest

from nightrun.core.types import Feature, HarnessError
from nightrun.real.config import Config, read_config
from nightrun.real.feature_list import FeatureList, read_features
from nightrun.real.protection import Protection

STORIES = """{
\t"project": "Café",
\t"userStories": [
\t\t{
\t\t\t"id": 7,
\t\t\t"title": "Greet",
\t\t\t"acceptanceCriteria": ["says \\"passes\\": false", {"passes": false}],
\t\t\t"passes" : false,
\t\t\t"check": "grep ok 7.txt"
\t\t},
\t\t{"title": "Wave", "description": "With a hand", "check": "grep ok F01.txt"}
\t],
\t"people": [{"name": "the owner"}]
}
"""


def test_a_wrapped_list_is_built_and_only_its_ids_and_flags_change(repo):
    repo.commit({"feature_list.json": STORIES})
    assert [(f.id, f.description) for f in read_features(repo.path)] == [
        ("7", "Greet"),
        ("F01", "With a hand"),
    ]
    assert repo.agent().code == 0
    expected = STORIES.replace('" : false', '" : true').replace(
        '{"title', '{"id": "F01", "passes": true, "title'
    )
    assert repo.show("feature_list.json") == expected.strip()


@pytest.mark.parametrize("key", ["features", "tasks"])
@pytest.mark.parametrize("indent", [None, 4])
def test_flags_are_written_into_any_layout(tmp_path, key, indent):
    entries = [{"id": None, "description": "a ] }", "passes": None}, {"title": "b", "id": "", "x": [[]]}]
    (tmp_path / "feature_list.json").write_text(json.dumps({"tags": ["x"], key: entries}, indent=indent))
    flags = [{"id": "F01", "passes": False}, {"id": "F02", "passes": True}]
    expected = {"tags": ["x"], key: [entry | more for entry, more in zip(entries, flags, strict=True)]}
    assert json.loads(FeatureList(tmp_path).with_flags({"F02"})) == expected


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"now": [{"title": "a"}], "later": [{"title": "b"}]}, '"now" and "later"'),
        ({"F1": {"title": "a"}}, "no array of features"),
        ([{"title": "Basics", "features": [{"title": "a"}]}], "is a group"),
    ],
)
def test_an_ambiguous_list_is_refused_with_the_cause(tmp_path, document, cause):
    (tmp_path / "feature_list.json").write_text(json.dumps(document))
    with pytest.raises(HarnessError, match=cause):
        read_features(tmp_path)


PYTHON = {"pyproject.toml": "[project]\noptional-dependencies.tests = []", "tests/test_a.py": ""}
NODE = {"package.json": '{"scripts": {"test": "mocha"}}', "package-lock.json": "{}", "test/a.js": ""}


@pytest.mark.parametrize(
    ("files", "installs", "suite", "shown"),
    [
        (
            PYTHON,
            "-m pip install --quiet -e .[tests] pytest",
            ".venv/bin/python -m pytest -q",
            "tests/test_a.py",
        ),
        (
            PYTHON | {"uv.lock": ""},
            "sync --quiet --locked --extra tests",
            ".venv/bin/python -m pytest -q",
            "may not change: nightrun.toml, AGENTS.md",
        ),
        (NODE, "ci --no-audit --no-fund", "npm test", "scripts.test in package.json"),
        (NODE | {"pnpm-lock.yaml": ""}, "install --frozen-lockfile", "pnpm test", "with pnpm"),
    ],
    ids=["pip", "uv", "npm", "pnpm"],
)
def test_init_installs_a_project_once_and_proposes_its_suite(
    repo, nightrun, tmp_path, files, installs, suite, shown
):
    repo.git("rm", "-q", "feature_list.json")
    repo.commit(files)
    assert shown in nightrun("init", repo.path).out
    assert read_config(repo.path).suite == suite
    # The installers only note their arguments. benchmarks/replay.py runs the real ones.
    for name in ("bin/python3", "bin/uv", "bin/npm", "bin/pnpm", "my project/.venv/bin/python"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$*" >> {tmp_path}/calls')
        (tmp_path / name).chmod(0o755)
    script = f"PATH={tmp_path}/bin:$PATH; ./init.sh && ./init.sh && echo >> {next(iter(files))} && ./init.sh"
    subprocess.run(script, shell=True, cwd=repo.path, check=True)
    assert (tmp_path / "calls").read_text().split("\n").count(installs) == 2


@pytest.mark.parametrize(
    ("files", "line", "suite"),
    [
        ({"Cargo.toml": "[package]"}, "cargo fetch --quiet", "cargo test --quiet"),
        (
            {"Cargo.toml": "[workspace]", "Cargo.lock": ""},
            "cargo fetch --quiet --locked",
            "cargo test --quiet --workspace",
        ),
        ({"go.mod": "module a"}, "go mod download", "go test ./..."),
    ],
    ids=["crate", "workspace", "go"],
)
def test_init_proposes_the_commands_of_cargo_and_go(repo, nightrun, files, line, suite):
    repo.git("rm", "-q", "feature_list.json")
    repo.commit(files)
    nightrun("init", repo.path)
    assert line in (repo.path / "init.sh").read_text().splitlines()
    assert read_config(repo.path).suite == suite


def test_an_ignored_list_and_a_folder_in_a_monorepo_each_get_their_advice(repo, nightrun):
    repo.git("rm", "-q", "feature_list.json")
    repo.git("commit", "-qm", "Forget the list")
    repo.write({".gitignore": "/*\n!/.gitignore\n", "packages/x/file": ""})
    assert "git add -f AGENTS.md feature_list.json" in nightrun("init", repo.path).out
    assert "F01 fails" in nightrun("init", repo.path).out
    assert "git add -f feature_list.json" in repo.agent().text
    text = nightrun("init", repo.path / "packages/x").text
    assert "`cd packages/x &&`" in text and "git init" not in text


def test_tests_are_told_from_source(repo):
    tests = ["tests/data.csv", "a/test_b.py", "a/b_test.go", "a/b.spec.ts", "checks/cli.py", "bin/verify.sh"]
    source = [
        "check.py",
        "src/check.py",
        "spec_parser.py",
        "app/checks/urls.py",
        "latest.py",
        "tests/README.md",
    ]
    repo.commit(dict.fromkeys(tests + source, ""))
    commands = ["cd bin && sh -e verify.sh", "python src/check.py", "grep x check.py"]
    features = [Feature(command, "", check=command) for command in commands]
    assert Protection(repo.path, "HEAD", Config(), features).files.tests == set(tests)
