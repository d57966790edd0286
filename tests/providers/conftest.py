"""A mock service, and a night that uses it."""

import json
import os
import subprocess

import pytest

from nightrun.disk.events import read_events
from nightrun.launch import launch
from nightrun.loop.attempts import Night
from nightrun.real.config import Config
from nightrun.real.harness import repository_run
from nightrun.real.providers.connect import connect
from nightrun.real.providers.endpoints import SERVICES

from .services import LOOK


@pytest.fixture(autouse=True)
def made_up_keys(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "OLLAMA_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in SERVICES:
        monkeypatch.setenv(f"{name.upper()}_API_KEY", f"sk-made-up-for-{name}")
    monkeypatch.setattr(Night, "sleep", lambda night, seconds: night._run.log.append("wait", seconds=seconds))


@pytest.fixture
def service(request):
    service = request.param()
    service.script = [LOOK]
    service.client = connect(f"{service.provider}:{service.model}", service.url)
    yield service
    service.server.shutdown()
    service.server.server_close()


@pytest.fixture
def commit(tmp_path):
    def commit(files):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        identity = "-c user.name=U -c user.email=u@example.invalid"
        command = f"git init -q && git add {' '.join(files)} && git {identity} commit -qm A"
        subprocess.run(command, shell=True, cwd=tmp_path, check=True)

    return commit


@pytest.fixture
def night(tmp_path, service, commit):
    def night(features="A", **settings):
        if not (tmp_path / "feature_list.json").exists():
            entries = [
                {"id": x, "description": f"Make {x}.txt", "check": f"grep ok {x}.txt"} for x in features
            ]
            commit({"feature_list.json": json.dumps(entries)})
        config = Config(**{"confine": False, "retries": 0} | settings)
        run = repository_run(tmp_path, config, print, service.client)
        launch(run)
        return read_events(run.home)

    return night
