"""The sandbox's network. Every server here is the test's own, and no name is ever looked up."""

import shlex
import socket

import pytest

from nightrun.core.types import HarnessError
from nightrun.real.agent_access import agent_role
from nightrun.sandbox.hosts import allow_hosts_line, read_allow_hosts

CLIENT = """
import http.client, os, sys, urllib.parse
proxy = urllib.parse.urlsplit(os.environ["HTTPS_PROXY"])
for target in sys.argv[1:]:
    way, _, host = target.rpartition(">")
    connection = http.client.HTTPConnection(proxy.netloc if way else host)
    if way == "tunnel":
        connection.set_tunnel(host)
    try:
        connection.request("POST", f"http://{host}/a?b" if way == "plain" else "/a?b", body=b"+body")
        answer = connection.getresponse()
        print(answer.read().decode() if answer.status == 200 else answer.status)
    except OSError as error:
        print(403 if "403" in str(error) else "closed")
"""


def fetch(*targets):
    """A command that asks each host: directly, or with `plain>` or `tunnel>` through the proxy."""
    return f"$PYTHON -I -S -c {shlex.quote(CLIENT)} {shlex.join(targets)}"


@pytest.fixture(autouse=True)
def looked_up(monkeypatch):
    """Every name leads to this machine, and the names that were asked for are kept."""
    names, real = [], socket.getaddrinfo

    def resolve(name, *arguments, **options):
        names.append(name)
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return names


@pytest.mark.sandbox
def test_the_users_own_server_is_reached_only_if_it_is_allowed(user, server):
    own, sandbox = f"127.0.0.1:{server.port}", user.sandbox(package_sources=False)
    assert user.run(fetch(own, f"plain>{own}", f"tunnel>{own}"), sandbox).output == "closed\n403\n403"
    assert not server.requests
    allowed = user.sandbox(allow_hosts=[f"localhost:{server.port}"])
    assert user.run(fetch(own, f"localhost:{server.port}"), allowed).output.split() == ["/a?b+body"] * 2


@pytest.mark.sandbox
def test_a_service_answers_the_commands_of_its_own_job_only(user, server):
    job, address = user.job(), f"127.0.0.1:{server.port}"  # the port is taken outside, and free inside
    start = f"$PYTHON -u -m http.server -b 127.0.0.1 {server.port} > log 2>&1 &"
    assert job.run(f"{start} until grep -qs Serving log; do sleep 0.02; done", 120).exit_code == 0
    assert job.run("sleep 600", 0.1).exit_code is None
    assert job.run(fetch(address), 120).output == "501"
    assert user.run(fetch(address)).output == "closed"


@pytest.mark.sandbox
def test_only_allowed_hosts_are_reached_and_the_others_are_listed(user, server, looked_up):
    good, any_port = f"good.invalid:{server.port}", f"a.all.invalid:{server.port}"
    sandbox = user.sandbox(allow_hosts=[good.upper(), "*.all.invalid"], package_sources=False)
    targets = (f"plain>{good}", f"tunnel>{any_port}", "plain>good.invalid", "tunnel>bad.invalid:443")
    assert user.run(fetch(*targets), sandbox).output.split() == ["/a?b+body", "/a?b+body", "403", "403"]
    assert looked_up == ["good.invalid", "a.all.invalid"]
    line = allow_hosts_line(["x"], sandbox.refused_hosts())
    assert line == 'allow_hosts = ["x", "bad.invalid:443", "good.invalid:80"]'


@pytest.mark.sandbox
def test_an_allowed_service_is_reached_by_a_client_that_knows_no_proxy(user, server):
    service = f"db.invalid:{server.port}"
    assert user.run(fetch(service), user.sandbox(allow_hosts=[service])).output == "/a?b+body"


@pytest.mark.sandbox
def test_only_the_agent_reaches_its_provider(user, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://provider.invalid:{server.port}/v1")
    command, sandbox = fetch(f"tunnel>provider.invalid:{server.port}"), user.sandbox(package_sources=False)
    assert user.run(command, sandbox, agent_role("mine", "OPENAI_API_KEY")).output == "/a?b+body"
    assert user.run(command, sandbox).output == "403"


@pytest.mark.sandbox
def test_the_package_sources_of_the_users_tools_are_allowed(user, server):
    pip, npm = (f"{name}.invalid:{server.port}" for name in ("pip", "npm"))
    user.write({".config/pip/pip.conf": f"[global]\nindex-url = http://me:MADEUP@{pip}/simple"})
    user.write({"bin/npm": f"#!/bin/sh\necho http://{npm}/"})
    user.add_to_path("bin")
    assert user.run(fetch(f"plain>{pip}", f"plain>{npm}")).output.split() == ["/a?b+body"] * 2


@pytest.mark.sandbox
def test_public_hosts_are_learned_from_the_users_commit_and_remembered(user, server, monkeypatch, looked_up):
    monkeypatch.setenv("http_proxy", f"http://me:p%40ss@127.0.0.1:{server.port}")  # the user's own
    first = user.sandbox(package_sources=False)
    assert user.run(fetch("plain>needed.invalid"), first).output == "403"
    with first.learning_hosts():
        result = user.run(fetch("plain>needed.invalid", "plain>intranet", "plain>db.internal"), first)
    assert result.output.split() == ["http://needed.invalid:80/a?b+body", "403", "403"]
    assert first.refused_hosts() == ["db.internal:80", "intranet:80"]
    assert server.requests[0][1]["Proxy-Authorization"] == "Basic bWU6cEBzcw=="
    for sandbox in (first, user.sandbox(package_sources=False)):
        output = user.run(fetch("plain>needed.invalid", "plain>later.invalid"), sandbox).output
        assert output.endswith("+body\n403")
    assert set(looked_up) == {"127.0.0.1"}


@pytest.mark.sandbox
def test_a_public_name_that_leads_to_this_machine_is_not_learned(user, server):
    sandbox = user.sandbox(package_sources=False)
    with sandbox.learning_hosts():
        assert user.run(fetch(f"plain>mine.invalid:{server.port}"), sandbox).output == "403"
    assert not server.requests


@pytest.mark.parametrize(
    "entry", ["https://a.invalid", "a.invalid/b", "a.invalid:99999", "", "*", "localhost"]
)
def test_a_bad_entry_in_allow_hosts_is_named(entry):
    with pytest.raises(HarnessError, match="`allow_hosts` contains"):
        read_allow_hosts([entry])
