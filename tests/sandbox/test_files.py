"""What a confined command can see and change, and which variables and settings it gets."""

import os
import sys

import pytest

from nightrun.core.types import HarnessError
from nightrun.real.agent_access import agent_role
from nightrun.sandbox.roles import MODEL

pytestmark = pytest.mark.sandbox

OK = "#!/bin/sh\necho works\n"


def test_the_users_files_can_be_neither_read_nor_changed(user, tmp_path):
    mine = [
        ".ssh/id",
        "project/.env",
        "../beside",
        ".local/state/nightrun/other/file",
        ".local/share/keyring",
    ]
    user.write(dict.fromkeys(mine, "MADEUP") | {".local/bin/tool": OK})
    for folder in ("", "project", ".local/bin"):
        user.add_to_path(folder)
    paths = " ".join(str((user.home / name).resolve()) for name in [*mine, ".local/bin/tool"])
    result = user.run(f"for f in {paths}; do cat $f; echo changed > $f; rm -f $f; done; touch made; tool")
    assert "MADEUP" not in result.output and result.output.endswith("works")
    assert [(user.home / name).read_text() for name in mine] == ["MADEUP"] * len(mine)
    assert (user.work / "made").exists()
    assert user.run("test -s /etc/shadow && head -c 1 /etc/shadow").exit_code != 0


def test_what_the_user_names_is_readable_or_writable(user):
    user.write({"data/a": "text", "out/b": "", "project/.env": "mine", "link": "-> data"})
    sandbox = user.sandbox(readable=["~/link", ".env"], writable=["~/out"])
    result = user.run("cat ~/link/a ~/project/.env; echo new > ~/out/b; echo new > ~/link/a", sandbox)
    assert result.output.startswith("textmine") and "Read-only" in result.output
    assert (user.home / "out/b").read_text() == "new\n"
    for settings, cause in (({"readable": ["~/gone"]}, "does not exist"), ({"writable": ["~"]}, "all of")):
        with pytest.raises(HarnessError, match=cause):
            user.sandbox(**settings)


def test_each_role_has_a_home_of_its_own_that_lasts(user):
    user.run("mkdir ~/.cache; echo kept > ~/.cache/file")
    assert user.run("cat ~/.cache/file").output == "kept"
    assert user.run("cat ~/.cache/file", role=MODEL).exit_code != 0
    assert not (user.home / ".cache").exists()


def test_a_link_left_in_the_private_home_leads_no_write_to_the_users_files(user):
    user.write({"notes/a": "mine", ".npmrc": "fund=false", ".config/go/env": "GOFLAGS=-mod=mod"})
    user.run(f"rm -r ~/.config; ln -sf {user.home}/notes/a ~/.npmrc; ln -s {user.home}/notes ~/.config")
    assert user.run("grep -hv '#' ~/.npmrc ~/.config/go/env").output == "fund=false\nGOFLAGS=-mod=mod"
    assert os.listdir(user.home / "notes") == ["a"] and (user.home / "notes/a").read_text() == "mine"
    (user.home / ".npmrc").unlink()
    assert user.run("cat ~/.npmrc").exit_code != 0


def test_a_home_that_a_command_has_wrecked_works_again(user):
    user.write({".cargo/bin/tool": OK, ".npmrc": "fund=false"})
    user.add_to_path(".cargo/bin")
    user.run("rm ~/.profile; mkdir ~/.profile; chmod 0 ~/.npmrc ~/.cargo ~/.config/* ~/.config ~ /tmp")
    assert user.run("grep -q fund ~/.npmrc && touch /tmp/a && tool").output == "works"


NEEDS = '#!/bin/sh\nexec "$HOME/{}"\n'.format
LAYOUTS = {
    "a link into lib": (".local/bin", {".local/bin/tool": "-> ../lib/t/cli", ".local/lib/t/cli": OK}),
    "libexec": (".t/bin", {".t/bin/tool": NEEDS(".t/libexec/real"), ".t/libexec/real": OK}),
    "pyenv": (".pyenv/shims", {".pyenv/shims/tool": NEEDS(".pyenv/versions/3/x"), ".pyenv/versions/3/x": OK}),
    "rustup": (
        ".cargo/bin",
        {".cargo/bin/tool": NEEDS(".rustup/toolchains/a/x"), ".rustup/toolchains/a/x": OK},
    ),
    "go": ("sdk/go/bin", {"sdk/go/bin/tool": NEEDS("sdk/go/pkg/tool/x"), "sdk/go/pkg/tool/x": OK}),
    "npm -g": (
        "bin",
        {
            "bin/tool": "-> ../n/node_modules/t/cli",
            "n/node_modules/t/cli": NEEDS("n/node_modules/dependency/x"),
            "n/node_modules/dependency/x": OK,
        },
    ),
    "uv tool": (
        ".local/bin",
        {
            ".local/bin/tool": "-> ../share/tools/t/bin/tool",
            ".local/share/tools/t/bin/tool": NEEDS(".local/share/tools/t/bin/python"),
            ".local/share/tools/t/bin/python": "-> ../../../../../pythons/3/bin/python3",
            "pythons/3/bin/python3": NEEDS("pythons/3/lib/x"),
            "pythons/3/lib/x": OK,
        },
    ),
    "a venv in the project": (
        "project/.venv/bin",
        {
            "project/.venv/bin/tool": NEEDS("project/.venv/lib/x"),
            "project/.venv/lib/x": OK,
            "project/.venv/pyvenv.cfg": "",
        },
    ),
    "a linked folder": (
        "current/bin",
        {"current": "-> v/2", "v/2/bin/tool": NEEDS("v/2/lib/x"), "v/2/lib/x": OK},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_toolchain_in_the_home_works_and_its_logins_stay_hidden(user, layout):
    folder, files = LAYOUTS[layout]
    secrets = [".cargo/credentials.toml", ".local/share/keyring", "project/.env", ".t/token", "n/.npmrc"]
    user.write(files | dict.fromkeys([*secrets, "project/.venv/bin/activate"], "MADEUP"))
    user.add_to_path(folder)
    assert user.run("tool; grep -rs MADEUP ~; mkdir -p ~/.cargo/registry").output == "works"


def test_another_project_on_path_shows_only_its_programs(user):
    user.write({"other/bin/tool": OK, "other/.git/HEAD": "", "other/lib/a.rb": "MADEUP"})
    user.add_to_path("other/bin")
    assert user.run("tool; grep -rs MADEUP ~").output == "works"


def test_a_version_that_the_user_has_removed_does_not_look_installed(user):
    (user.home / ".rustup/toolchains/old").mkdir(parents=True)
    assert user.run("mkdir ~/.rustup/toolchains/new; cd ~/.rustup/*/new; touch a; ls ..").output == "new\nold"
    (user.home / ".rustup/toolchains/old").rmdir()
    assert user.run("ls ~/.rustup/toolchains").output == "new"


def test_a_login_shell_keeps_the_path(user):
    user.write({"bin/tool": OK})
    user.add_to_path("bin")
    assert user.run("sh -lc tool").output.endswith("works")


def test_an_agent_sees_the_script_that_its_command_names_and_no_file_beside_it(user):
    user.write({"scripts/agent.sh": "cat ~/scripts/*", "scripts/secret": "MADEUP"})
    command = "cat ~/scripts/secret 2>/dev/null; A=b timeout 60 sh ~/scripts/agent.sh"
    assert user.run(command, role=agent_role(command)).output == "cat ~/scripts/*"
    assert user.run(command).exit_code != 0


def test_a_program_that_fails_only_inside_is_reported_with_the_folder_to_add(user):
    user.write({"bin/tool": NEEDS("odd/place/x"), "odd/place/x": OK, "bin/plain": "#!/bin/sh\nexit 2"})
    user.add_to_path("bin")
    user.sandbox().check_programs(["# tool\nplain a b"])
    with pytest.raises(HarnessError, match=r'readable = \["/usr", "~/odd/place"\]'):
        user.sandbox(readable=["/usr"]).check_programs(["cd a && tool --all"])
    user.sandbox(readable=["~/odd/place"]).check_programs(["tool"])


def test_a_failure_is_explained_with_the_settings_that_fix_it(user, server, monkeypatch):
    user.write({"data/a.csv": "", ".npmrc": "registry=https://mirror.invalid/", "project/.env": ""})
    monkeypatch.setenv("DB_URL", "MADEUP")
    sandbox = user.sandbox()
    advice = sandbox.explain(f"cat ~/data/a.csv: KeyError 'DB_URL'; 127.0.0.1:{server.port} refused; E401")
    for line in ('readable = ["~/data/a.csv"]', 'pass_env = ["DB_URL"]', 'readable = ["~/.npmrc"]'):
        assert line in advice
    assert f'allow_hosts = ["localhost:{server.port}"]' in advice and "MADEUP" not in advice
    user.run("mkdir ~/data; touch ~/data/a.csv", sandbox)  # as with a cache, of which both homes have one
    assert sandbox.explain("~/data/a.csv") == ""
    assert sandbox.explain(f"{user.work}/a.py: {sys.executable} /usr/bin/env PATH /tmp ~/gone") == ""


def test_settings_arrive_without_their_logins_unless_the_user_names_them(user, monkeypatch):
    user.write({"certs/ca.pem": "certificate\n"})
    user.write({".npmrc": f"cafile={user.home}/certs/ca.pem\n//mirror.invalid/:_authToken=MADEUP"})
    monkeypatch.setenv("PIP_INDEX_URL", "https://me:MADEUP@mirror.invalid/simple")
    command = "cat ~/certs/ca.pem ~/.npmrc; echo; echo $PIP_INDEX_URL"
    output = user.run(command).output
    assert "MADEUP" not in output and "certificate" in output and "https://mirror.invalid/simple" in output
    named = user.sandbox(readable=["~/.npmrc"], pass_env=["PIP_INDEX_URL"])
    assert user.run(f"({command}) | grep -c MADEUP", named).output == "2"
