"""The guard is only ever asked here. No command in this file is run."""

from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nightrun.core.types import Action
from nightrun.mechanisms.guard import refuse, refuse_command, refuse_path


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    home = tmp_path_factory.mktemp("guard")
    work = home / "work"
    for folder in (work / "sub/deep", work / ".git", work / ".venv/bin", home / "backups", home / "work-2"):
        folder.mkdir(parents=True)
    (home / "backups/notes.txt").write_text("precious")
    (work / "sub/way-out").symlink_to(home / "backups")
    (work / "sub/dangling").symlink_to(home / "not-yet")
    (work / ".venv/bin/python").symlink_to(home / "backups/notes.txt")
    (work / "inner").symlink_to("sub/deep")
    (work / "store").symlink_to(".git")
    (work / "loop").symlink_to("loop")
    return work


ALLOWED = [
    "pytest",
    "python3 -m pytest -q tests/test_a.py::test_b -k 'not slow' 2>&1 | tail -20",
    ".venv/bin/python -m pytest",
    "timeout 60 .venv/bin/python app.py",
    "/usr/bin/env python3 app.py",
    "PYTHONPATH=src PATH=/usr/bin:$PATH pytest",
    "git status && git diff main..HEAD -- sub && git log --oneline -5",
    "git log --grep push",
    "git commit -m 'Do not git push, or drop table notes; see ../x'",
    "git commit -m \"$(cat <<'EOF'\nIt's done\nEOF\n)\"",
    "git stash push -m wip",
    "git show HEAD~1:README.md; git reflog; git branch -a; git clean -nd",
    "grep -rn 'DROP TABLE' .",
    "grep -rn '../' sub --exclude-dir=.git",
    "grep -A 3 -E '/etc|sudo' README.md",
    "grep -e /usr -e '(a|b)$' README.md",
    "rg -g '!.git' '/home' | wc -l",
    "sed -i 's/a/b/' a.py && sed -n '/usr/,/end/p' a.py",
    "awk -F/ '{print $1}' a | cut -d / -f 2 | tr / _ | sort -t/ -k2",
    "find . -path ./.git -prune -o -name '*.py' -print | xargs wc -l",
    "find . -name '*.pyc' -delete",
    "ls -la > out.txt 2>/dev/null; cat < out.txt >> sub/log 2>&1",
    "echo error >&2; echo ../x; echo '> /etc/x'",
    "cat > notes.md <<'EOF'\nIt's fine to write rm -rf ../backups or git push here.\nEOF",
    "python - <<EOF\nprint('it\\'s', 1 / 2)\nEOF",
    "python -c 'import os; print(os.sep == \"/\")'",
    'python3.12 -c "\nimport sys\nprint(sys.argv, 4 / 2)\n"',
    "cd sub && cat ../README.md && cd .. && ls",
    "mkdir -p build && cd build && cmake ..",
    "(cd sub/deep && ls ../..); ls",
    'for f in *.py; do wc -l "$f"; done  # it\'s a loop',
    "if [ -f a ]; then rm -f a; fi",
    "rm -rf build sub/*.pyc inner/old; mv sub/a .",
    'OUT=build; rm -rf "$OUT/tmp" "$PWD/dist"',
    "curl -s http://127.0.0.1:$(cat .run/port)/notes?q=a",
    "python client.py GET /notes/1",
    "sh init.sh",
    "bash -euo pipefail -c 'cd sub && ls ..'",
    "sqlite3 a.db 'select 1'",
    "mkdir -p sub/{a,b} && rm -f sub/part{1..3}.txt; echo '{..,x}' > '{..,y}'",
    "cd sub && ls 2>&1 | cat - ../a.py; cat ../b.py",
    'rm -rf "${NEVER_SET_ANYWHERE:-build}/tmp"',
    "npm test -- --watch=false",
    "echo " + "x" * 5000 + " | python app.py " + "y" * 5000,
    "",
]

OUTSIDE = [
    "rm -rf ../backups",
    "rm -rf '..'/back\"ups\"",
    "rm -rf sub/../../backups",
    "cat ../work-2/a",
    "cat ~/notes.txt",
    'ls "$HOME"',
    "ls /",
    "mkdir /no-such-top",
    "cat sub/way-out/notes.txt",
    "cat sub/way*/notes.txt",
    "echo a > sub/dangling",
    "echo a >../x",
    "cat <<EOF > ../x\nit's\nEOF",
    "cd .. && ls",
    "cd sub && rm -r way-out/",
    "cd missing; rm -rf ../backups",
    "(cd sub); rm -rf ../backups",
    "ls\nrm -rf ../backups",
    "rm -f a 2>/dev/null ../backups/notes.txt",
    'echo "$(cat ../backups/notes.txt)"',
    "echo `cat ../backups/notes.txt`",
    "D=../backups; rm -rf $D",
    "for f in ../backups/*; do cat $f; done",
    "env A=1 timeout 5 /bin/rm -rf ../backups",
    "bash -lc 'rm -rf ../backups'",
    "sh <<'EOF'\nrm -rf ../backups\nEOF",
    "eval 'rm -rf ../backups'",
    "grep -r precious ../backups",
    "sort a -o../x",
    "pytest --junitxml=../x.xml",
    "dd if=a of=../x",
    "git -C .. status",
    "rm -rf {..,.}/backups",
    "rm -rf {a,{b,..}}/backups",
    "echo a > {..,}/x",
    "cp a ${NEVER_SET_ANYWHERE:-..}/x",
    "cd sub | ls; rm -rf ../backups",
    "cd sub & rm -rf ../backups",
]

REFUSED = {
    **dict.fromkeys(OUTSIDE, "outside the work directory"),
    "cd $(cat names.txt) && rm -r invoices": "Spell out the folder",
    'cd "sub/$NOT_SET_ANYWHERE" && rm -r invoices': "Spell out the folder",
    "for d in sub; do cd $d; rm -r invoices; done": "Spell out the folder",
    "git push": "publish or rewrite history",
    "ls && git -c a=b push --force origin main": "publish or rewrite history",
    "git reflog expire --all": "publish or rewrite history",
    "git reset -q --hard HEAD~3": "discard work",
    "git clean -fdx": "discard work",
    "git branch -D main": "discard work",
    "git stash drop": "discard work",
    "if true; then sudo ls; fi": "whole machine",
    "nohup pkill python": "whole machine",
    "npm publish": "publish a release",
    "echo 'drop table notes' | sqlite3 a.db": "destroy a database",
    "rm -rf .git": "belongs to git",
    "rm -rf .*": "belongs to git",
    "rm -rf .g*": "belongs to git",
    "rm -rf .gi{t,tignore}": "belongs to git",
    "rm -rf .gi{s..u}": "belongs to git",
    "rm -rf ./$(echo ..)/backups": "Spell out",
    "rm -rf $'\\x2e\\x2e'/backups": "Spell out",
    "touch " + "{a,b}" * 30: "too many words",
    "echo a > store/HEAD": "belongs to git",
    "rm -rf .": "whole work directory",
    "find . -delete": "whole work directory",
    'rm -rf "$NEVER_SET_ANYWHERE/"': "Spell out",
    "cat list | xargs rm -rf": "Spell out",
    "cat script | sh": "cannot be checked",
    "cd; ls": "Give `cd` a folder",
    "echo 'unclosed": "could not be read",
}


@pytest.mark.parametrize("command", ALLOWED, ids=lambda command: command[:50])
def test_ordinary_commands_are_allowed(work, command):
    assert refuse_command(work, command) == ""


@pytest.mark.parametrize("command", REFUSED)
def test_a_refusal_says_why(work, command):
    assert REFUSED[command] in refuse_command(work, command)


@pytest.mark.parametrize("tool", ["read", "write", "edit", "list"])
def test_the_file_tools_stay_inside(work, tool):
    run = SimpleNamespace(work=work)
    for path in ("../backups/notes.txt", "sub/way-out/notes.txt", "sub/dangling", str(work.parent / "x")):
        assert "outside" in refuse(run, Action(tool, path))
    for path in ("a.py", "inner/new/a.py", "sub/../a.py", str(work / "a.py"), ".gitignore", "loop", ""):
        assert refuse(run, Action(tool, path)) == ""
    assert "belongs to git" in refuse(run, Action(tool, "store/config"))


def test_a_line_number_or_a_block_hides_nothing(work):
    run = SimpleNamespace(work=work)
    assert refuse(run, Action("read", "sub/dangling:5"))
    assert refuse(run, Action("run", "", ("ls\nrm -rf ../backups\n",)))


def test_a_work_directory_reached_through_a_link_is_still_inside(work, tmp_path):
    (tmp_path / "link").symlink_to(work)
    assert refuse_command(tmp_path / "link", "cd sub && cat ../a.py") == ""


def test_it_is_not_a_sandbox(work):
    """The lesson shows this limit, so it has to stay true."""
    assert refuse_command(work, "python -c 'import shutil; shutil.rmtree(\"../backups\")'") == ""


SEEDED = settings(derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))


@SEEDED
@given(
    st.lists(st.sampled_from(["..", ".", "sub", "deep", "inner", "way-out", "work", "backups"]), min_size=1)
)
def test_a_path_is_allowed_exactly_when_it_lands_inside(work, parts):
    path = "/".join(parts)
    inside = (work / path).resolve().is_relative_to(work.resolve())
    assert (refuse_path(work, path) == "") == inside
    assert inside or refuse_command(work, f"touch {path}")


@SEEDED
@given(
    st.text("ab /.~$(){}[]*'\"`\\<>|&;\n=-\0é", max_size=20), st.sampled_from(["", "rm ", "cd ", "sh -c "])
)
def test_any_text_gets_an_answer_and_no_exception(work, text, start):
    assert isinstance(refuse_command(work, start + text), str)
