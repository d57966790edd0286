"""The checks see only what the commit declares: none of the user's packages, and no file in a cache."""

import json
import os
import venv
import zipfile

import pytest

from nightrun.real.virtualenv import packages_to_install
from nightrun.sandbox.home import all_but_caches, remember_caches

slow, exhaustive = pytest.mark.slow, pytest.mark.exhaustive
ONCE = {"nightrun.toml": "max_failures = 1"}
TOOL = {
    "mytool.py": "import sys\ndef main():\n    exec(sys.argv[1])\n",
    "my_tool-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: my-tool\nVersion: 1\n",
    "my_tool-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "my_tool-1.dist-info/entry_points.txt": "[console_scripts]\ntool = mytool:main\n",
    "my_tool-1.dist-info/RECORD": "mytool.py,,\n",
}


@pytest.fixture
def active(repo, monkeypatch):
    """The user's environment, active and inside the checkout, with a tool and an editable install."""
    env = repo.path / ".venv"
    venv.create(env, symlinks=True)
    site = next(env.glob("lib/*/site-packages"))
    repo.write({f"{site}/{name}": text for name, text in (TOOL | {"lib.pth": f"{repo.path}/src\n"}).items()})
    (env / "bin/tool").write_text(f"#!{env}/bin/python\nimport mytool; mytool.main()")
    (env / "bin/tool").chmod(0o755)
    repo.commit({".gitignore": ".venv", "src/lib.py": "X = 1", **ONCE})
    monkeypatch.delenv("PYTHON", raising=False)
    monkeypatch.setenv("VIRTUAL_ENV", str(env))
    monkeypatch.setenv("PATH", f"{env}/bin:{os.environ['PATH']}")
    return site


def test_the_advice_names_packages_as_pip_knows_them(repo, active):
    def advice(text):
        return packages_to_install(repo.path, text)

    assert advice("No module named 'mytool'") == advice("tool is not installed here") == ["my-tool"]
    assert advice("No module named 'lib'") == ["-e ."]
    assert not advice("No module named 'to_be_built'\nNo module named 'mytool.to_be_built'")
    (active / "my_tool-1.dist-info/direct_url.json").write_text(json.dumps({"url": repo.path.as_uri()}))
    assert advice("python: No module named mytool") == ["-e ."]


@slow
@pytest.mark.sandbox
def test_a_project_that_relied_on_the_users_packages_is_told_what_to_install(repo, active):
    check = "tool 'open(\"A.txt\")'"
    repo.features(
        repo.feature("A", check=check), repo.feature("B", check="python3 -c 'import lib' && ls B.txt")
    )
    result = repo.agent()
    assert result.code == 2 and not repo.events("step")
    assert "init.sh" in result.text and "python -m pip install --quiet -e . my-tool" in result.text


@slow
@exhaustive
@pytest.mark.sandbox
def test_what_init_sh_installs_is_there_and_the_users_environment_is_untouched(repo, active):
    with zipfile.ZipFile(wheel := repo.path / "my_tool-1-py3-none-any.whl", "w") as archive:
        for name, text in TOOL.items():
            archive.writestr(name, text.replace("exec(", "assert 'nightrun' in sys.prefix; exec("))
    install = f"test -e $VIRTUAL_ENV/done || pip install -q --no-index {wheel.name}; touch $VIRTUAL_ENV/done"
    repo.commit({wheel.name: wheel.read_bytes(), "init.sh": install})
    repo.features(repo.feature("A", check="tool 'open(\"A.txt\")' && $PYTHON -c 'import mytool'"))
    assert repo.agent().code == 0  # which also compares the user's files


@slow
@pytest.mark.parametrize("how", ["environment", "PYTHONPATH", "the agent's install"])
@pytest.mark.exhaustive_except("environment")
def test_an_undeclared_package_passes_nothing(repo, active, monkeypatch, how):
    if how == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", f"{repo.path}/src:{repo.path.parent}")
        (repo.path.parent / "mytool.py").touch()
    repo.features(repo.feature("A", check="python3 app.py || $PYTHON app.py"))
    install = 'touch "$(echo "$VIRTUAL_ENV"/lib/*/site-packages)/mytool.py";' if "install" in how else ""
    imports = "import lib, mytool" if how == "PYTHONPATH" else "import mytool"
    assert repo.agent(f"{install} echo '{imports}' > app.py").code == 3
    assert "No module named 'mytool'" in repo.events("step")[0]["reason"]


@slow
@exhaustive
@pytest.mark.sandbox
def test_a_tool_that_the_agent_installs_in_its_home_passes_nothing(repo):
    repo.commit(ONCE)
    repo.features(repo.feature("A", check="sh build.sh"))
    install = "mkdir -p $GOBIN; cp /bin/true $GOBIN/fmtx; fmtx && echo fmtx > build.sh"
    assert repo.agent(install).code == 3 and "fmtx: not found" in repo.events("step")[0]["reason"]


def test_a_fresh_clone_keeps_only_the_caches_of_package_managers_and_of_the_users_commit(tmp_path):
    def make(*names):
        for name in names:
            (tmp_path / "home" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "home" / name).touch()

    make(".cache/pip/one", ".cache/browser/one", ".cache/app/one")
    remember_caches(tmp_path / "home")
    make(".cache/pip/two", ".cache/app/two", ".cache/new", ".npm/one", "other")
    going = {str(path.relative_to(tmp_path / "home")) for path in all_but_caches(tmp_path / "home")}
    assert going == {".cache/app", ".cache/new", "other"}


@slow
@exhaustive
@pytest.mark.sandbox
def test_a_file_that_the_agents_code_left_in_a_cache_passes_nothing(repo):
    download = "test -e ~/.cache/browser || { mkdir -p ~/.cache/browser; echo downloading; }"
    repo.commit({"init.sh": f"({download}) > downloads", ".gitignore": "downloads"})
    repo.features(repo.feature("A", check="cat downloads; sh A.sh"))
    script = (
        "if test -e A.sh; then echo 'ls ~/.cache/left'; else echo '! touch ~/.cache/left'; fi > n; mv n A.sh"
    )
    assert repo.agent(script, "--max-steps", "2").code == 4 and repo.statuses() == {"A": "failed"}
    assert "downloading" not in json.dumps([step["observation"] for step in repo.events("step")])
