"""The guide's `checks/` folder stays out of the suite, and `init` declares what the checks need."""

import json
import shutil

import pytest

from nightrun.core.types import HarnessError
from nightrun.real.config import read_config
from nightrun.real.projects import projects_in
from nightrun.real.starter import starters_for
from nightrun.sandbox.diagnosis import Settings, hidden_paths, missing_variables


def package(test):
    return {"package.json": json.dumps({"name": "a", "version": "1.0.0", "scripts": {"test": test}})}


def proposed(repo, files):
    repo.write(files)
    repo.write(starters_for(repo.path, projects_in(repo.path)))
    return read_config(repo.path), (repo.path / "init.sh").read_text()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_nodes_runner_does_not_see_the_checks_of_later_features(repo):
    files = {f"checks/{name}.test.js": f'require("../{name}.js")' for name in "AB"} | {"test/old.test.js": ""}
    repo.commit(files | {"nightrun.toml": 'suite = "node --test"\nsuite_leaves_out = ["checks/"]'})
    # The last check has the same words as the suite, and does see the folder.
    repo.features(repo.feature("A", check="node checks/A.test.js"), repo.feature("B", check="node --test"))
    assert repo.agent("touch $NIGHTRUN_FEATURE.js").code == 0
    assert "checks/B.test.js" in repo.files()


@pytest.mark.slow
def test_init_names_the_setting_and_an_empty_submodule(repo, nightrun):
    repo.commit({"checks/a": "", ".gitmodules": "", "nightrun.toml": 'suite = "test ! -e checks"'})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/lib")
    repo.git("commit", "-qm", "A submodule")
    text = nightrun("init", repo.path).text
    assert 'suite_leaves_out = ["checks"]' in text and "git submodule update" in text


@pytest.mark.parametrize(
    ("files", "suite", "left_out"),
    [
        (package("node --test"), "npm test", ("checks",)),
        (package("vitest") | {"src/a.test.js": ""}, "npm test", ("checks",)),
        (package("vitest run") | {"checks/a.test.js": ""}, "npm test -- --passWithNoTests", ("checks",)),
        (package("sh checks/lint.sh && mocha"), "npm test", ()),
        ({"setup.py": "", "test_a.py": "", "checks/__init__.py": ""}, ".venv/bin/python -m pytest -q", ()),
        ({"setup.py": "", "checks/test_a.py": ""}, "", ()),
    ],
)
def test_the_proposed_suite_leaves_out_checks_unless_the_project_uses_them(repo, files, suite, left_out):
    config, _ = proposed(repo, files)
    assert (config.suite, config.suite_leaves_out) == (suite, left_out)


POETRY = '[build-system]\n[tool.poetry.group.dev.dependencies]\nfreezegun = "^1"\nours = {path = "../x"}'


@pytest.mark.parametrize(
    ("files", "installs"),
    [
        ({"test_a.py": ""}, "pytest"),
        ({"requirements.txt": ""}, "-r requirements.txt pytest"),
        ({"setup.py": 'setup(extras_require={"tests": ["a"]})'}, "-e '.[tests]' pytest"),
        ({"setup.py": "", "setup.cfg": "[options.extras_require]\ndev =\n a"}, "-e '.[dev]' pytest"),
        ({"pyproject.toml": POETRY}, "-e . freezegun pytest"),
    ],
)
def test_init_sh_installs_pytest_and_what_the_tests_declare(repo, files, installs):
    assert f"pip install --quiet {installs}\n" in proposed(repo, files)[1]


@pytest.mark.parametrize("name", ["..", "a/b", "/tmp", ".git", ""])
def test_only_a_top_folder_can_be_left_out(repo, name):
    repo.write({"nightrun.toml": f'suite_leaves_out = ["{name}"]'})
    with pytest.raises(HarnessError, match="at the top of the repository"):
        read_config(repo.path)


def test_a_failing_test_of_vitest_or_cargo_suggests_no_setting(monkeypatch, tmp_path):
    monkeypatch.setenv("RUST_BACKTRACE", "0")
    output, settings = "// Vitest shows source\nnote: run with `RUST_BACKTRACE=1`", Settings((), (), ())
    assert hidden_paths(output, [{}], tmp_path, [], settings) == missing_variables(output, {}, settings) == ""
