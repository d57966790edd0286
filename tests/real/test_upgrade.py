"""Nights that earlier releases left half done. Each archive was made by running that release."""

import json
import os
import tarfile

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.sandbox]

MADE_IN = b"/tmp/old-nights"  # d98a36f stores absolute paths


def unpack(release, folder, pytestconfig):
    """Unpack a release's nights as if they had run in `folder`."""

    def move_link(member, _):
        return member.replace(linkname=member.linkname.replace(MADE_IN.decode(), str(folder)))

    with tarfile.open(pytestconfig.rootpath / f"tests/real/nights-{release}.tar.xz") as archive:
        archive.extractall(folder, filter=move_link, numeric_owner=True)
    for path in folder.rglob("*"):
        if os.geteuid() == 0:
            os.lchown(path, 0, 0)
        if path.is_file() and not path.is_symlink() and MADE_IN in path.read_bytes():
            path.write_bytes(path.read_bytes().replace(MADE_IN, os.fsencode(folder)))


def resume(repo, edited):
    """A passed before the release stopped. Only B may be built now, on top of any edit by hand."""
    green = json.loads((repo.home / "state.json").read_text())["green_point"]
    assert "1 of 2 features verified" in repo.command("status", repo.path).out
    assert repo.agent().code == 0
    subjects = ["B: Make B.txt", "Take in a person's changes"] if edited else ["B: Make B.txt"]
    assert repo.git("log", "--format=%s", f"{green}..nightrun").split("\n") == subjects
    assert [event["feature"] for event in repo.events("green")] == ["A", "B"]
    assert repo.git("worktree", "list").count("\n") == 1 and repo.work.is_symlink()
    if edited:
        assert repo.show("hint") == "by hand"
    else:
        assert "half" not in repo.files()
        assert repo.git("show", f"{repo.events('intervention')[0]['kept']}:half")


@pytest.mark.parametrize("how", ["stopped", "killed"])
@pytest.mark.exhaustive
def test_a_night_of_9bb60f7_resumes(repo, tmp_path, pytestconfig, how):
    """One was edited by hand afterwards. The other died after its agent had committed for B."""
    unpack("9bb60f7", folder := tmp_path.resolve() / "old", pytestconfig)
    repo.path = folder / how
    resume(repo, edited=how == "stopped")
    if how == "stopped":
        assert (repo.home / "old-1/.env").read_text() == "mine\n"


@pytest.mark.parametrize("how", ["stopped", "killed", "checking"])
@pytest.mark.exhaustive_except("checking")
def test_a_night_of_d98a36f_resumes(repo, tmp_path, pytestconfig, monkeypatch, how):
    """One was edited by hand afterwards.

    The others died during the agent's call for B, and during its check.
    """
    unpack("d98a36f", folder := tmp_path.resolve() / "old", pytestconfig)
    monkeypatch.setenv("XDG_STATE_HOME", str(folder / how / "state"))
    repo.path = folder / how / "repo"
    resume(repo, edited=how == "stopped")
    if how == "stopped":
        assert (repo.work / ".env").read_text() == "mine\n"
