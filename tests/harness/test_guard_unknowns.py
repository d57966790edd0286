"""Words and file names that are settled only when a command runs. No command in this file is run."""

import pytest

from nightrun.mechanisms.guard import refuse_command


@pytest.fixture
def work(tmp_path):
    for folder in (".git", "d", "clone/.git", "out"):
        (tmp_path / folder).mkdir(parents=True)
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "git reset $(echo --hard)",
        "git reset --$(echo hard) HEAD~1",
        "git reset --har",
        "echo --hard | xargs git reset",
        "for how in --hard; do git reset $how; done",
        "git $(echo push)",
        "$(which git) push",
        "git stash `echo drop`",
        "git branch $NEVER_SET_ANYWHERE old",
        "npm $(echo publish)",
    ],
)
def test_an_unknown_word_may_be_the_harmful_one(work, command):
    assert "cannot be undone" in refuse_command(work, command)


@pytest.mark.parametrize(
    "command",
    ["cp -r d/.g* .", "cp -r -t . d/.*", "mv d/.[a-z]* ./", "cd d && cp -r .??? ..", "cp -a clone/. ."],
)
def test_a_copy_may_not_land_on_the_git_folder(work, command):
    assert "could replace .git" in refuse_command(work, command)


@pytest.mark.parametrize(
    "command",
    [
        'git commit -m "$(cat message)"',
        "git reset -- $(git diff --name-only)",
        "git tag v$(cat VERSION)",
        "git diff $(git merge-base HEAD main)",
        "$(which python) -m pytest",
        "cp -r d/* .",
        "cp -a d/. .",
        "cp d/.env* d/.gitignore .",
        "cp -r d/.g* out",
    ],
)
def test_ordinary_uses_are_allowed(work, command):
    assert refuse_command(work, command) == ""
