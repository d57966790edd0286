import ast
import shlex
import shutil
from dataclasses import replace

import pytest

from course import verify
from course.frozen import freeze
from course.generated import generated_files
from course.git_rule import functions_without_work_directory, uses_of_git
from grader.labs import find_lab
from nightrun.core.model import scripted_model


def test_a_changed_frozen_copy_is_named_with_a_command_that_restores_it(course, workspace, monkeypatch):
    for rule in ("frozen_core", "generated_drift", "lab_completeness", "single_git_module"):
        monkeypatch.setattr(verify, rule, lambda *_: iter(()))  # `make test` runs these on the real course
    workspace.save_answer(find_lab(1), "mine = 1")
    assert course("verify").code == 0

    with (workspace.lab_folder(find_lab(3)) / "harness/core/model.py").open("a") as file:
        file.write("# changed\n")
    result = course("verify")
    assert result.code == 1
    (line,) = [line for line in result.out.splitlines() if "labs/day-03-init/harness/core/model.py" in line]
    assert course(*shlex.split(line.split("`")[1])[1:]).code == 0
    assert course("verify").code == 0


def test_changed_missing_and_new_core_files_are_named(tmp_path):
    core = tmp_path / "nightrun" / "core"
    (core / "__pycache__").mkdir(parents=True)
    (tmp_path / "labs").mkdir()
    for name in ("changed.py", "gone.py", "same.txt"):
        (core / name).write_text(name)
    assert "--freeze" in next(verify.frozen_core(tmp_path, tmp_path))
    freeze(tmp_path, tmp_path)
    (core / "__pycache__" / "same.pyc").touch()
    assert list(verify.frozen_core(tmp_path, tmp_path)) == []

    (core / "changed.py").write_text("other")
    (core / "gone.py").rename(core / "new.py")
    changed, gone, new = verify.frozen_core(tmp_path, tmp_path)
    assert "git restore nightrun/core/changed.py" in changed
    assert "gone.py is missing" in gone
    assert "new.py is new" in new


def test_generate_fixes_drift(course, lab, tmp_path, monkeypatch):
    folder = shutil.copytree(lab.folder, tmp_path / "labs" / lab.slug)
    copy = replace(lab, folder=folder)
    for module in ("course.verify", "course.generated", "course.commands.generate"):
        monkeypatch.setattr(f"{module}.data_root", lambda: tmp_path)
    for module in ("course.verify", "course.commands.generate"):
        monkeypatch.setattr(f"{module}.in_checkout", lambda: True)
    monkeypatch.setattr("course.commands.generate.find_lab", lambda _: copy)
    (folder / "starter.py").write_text("edited by hand")

    starter, *_, notebook = verify.generated_drift(copy)
    assert "starter.py does not match its source. Run `course generate --day 1`" in starter
    assert ".ipynb is missing" in notebook
    assert course("generate", "--day", 1).code == 0
    assert list(verify.generated_drift(copy)) == []


def test_a_readme_lists_what_the_lab_inherits_and_adds(lab, monkeypatch, tmp_path):
    monkeypatch.setattr("course.generated.lesson_path", lambda _: tmp_path / "none.md")
    second = find_lab(2)
    inherits, adds = generated_files(second)[second.folder / "README.md"].split("## Files that this day adds")
    assert all(f"`{name}`" in inherits for name in lab.adds)
    assert all(f"`{name}`" in adds for name in second.adds)


def test_each_gap_in_a_lab_is_named(lab):
    assert list(verify.lab_completeness(lab)) == []
    undecided = replace(
        lab.quiz[0], options=tuple(replace(each, correct=True) for each in lab.quiz[0].options)
    )
    gaps = {
        "2 hints": {"hints": lab.hints[:2]},
        "0 goals": {"goals": ()},
        "exactly one that is correct": {"quiz": (undecided, *lab.quiz[1:])},
        "written_points": {"written_points": 0},
        "headline_mutant": {"headline_mutant": "nonsense"},
        "absent.py": {"adds": (*lab.adds, "absent.py")},
    }
    for words, change in gaps.items():
        (breach,) = verify.lab_completeness(replace(lab, **change))
        assert words in breach


@pytest.mark.parametrize(
    "source",
    [
        "import git",
        "def f():\n    from git.cmd import Git",
        "importlib.import_module('git')",
        "subprocess.run(['git', 'status'])",
        "import subprocess as sp; sp.Popen(args=('/usr/bin/git', 'log'))",
        "from subprocess import check_call as go; go(['git'] + rest)",
        "os.system(f'cd {here} && git commit')",
        "GIT = shutil.which('git'); command = [GIT, 'add']; subprocess.run(command)",
        "group.spawn(['sh', '-c', 'git push'])",
        "subprocess.run('git status'.split())",
    ],
)
def test_a_second_way_to_git_is_seen(source):
    assert len(list(uses_of_git(ast.parse(source)))) == 1


@pytest.mark.parametrize(
    "source",
    [
        "from .core import git; from .git import head; from harness.core import git; git.head(work)",
        "FORBIDDEN = ['git', 'push']; guard.run('git push --force')",
        "subprocess.run(['echo', 'git'])",
        "shutil.which('git')",
        "command = command + ['x']; subprocess.run(command)",
    ],
)
def test_talking_about_git_is_allowed(source):
    assert list(uses_of_git(ast.parse(source))) == []


@pytest.mark.parametrize("parameters", ["", "message: str, work: Path", "work: Path = HERE", "*, work: Path"])
def test_a_git_function_must_be_told_where(parameters):
    source = f"def good(work: Path, n=1): ...\ndef _private(): ...\ndef bad({parameters}): ..."
    assert list(functions_without_work_directory(ast.parse(source))) == [(3, "bad")]


def test_the_git_rule_covers_every_folder(tmp_path):
    names = ["course/a.py", "grader/b.py", "labs/day-01-x/c.py", "nightrun/core/d.py"]
    for name in [*names, verify.GIT_MODULE]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("import git")
    assert [breach.split(":")[0] for breach in verify.single_git_module(tmp_path, tmp_path)] == names


def test_the_model_may_take_one_string_and_nothing_else():
    def told(context: str, window: int = 0) -> str: ...
    def open_ended(*context: str) -> str: ...
    def given_more(context: dict) -> str: ...

    assert list(verify.model_signature(scripted_model)) == []
    assert all(list(verify.model_signature(model)) for model in (told, open_ended, given_more))
