"""`course verify`."""

from collections.abc import Iterator
from pathlib import Path

import typer

from grader.labs import data_root, every_lab

from .. import verify
from ..workspace import Workspace
from .terminal import mark, working


def command() -> None:
    """Check the course's own rules and, in a workspace, its frozen copies. Exits 1 on any breach."""
    labs, data = every_lab(), data_root()
    rules = {
        "The frozen core matches its hashes": verify.frozen_core(verify.SOURCE, data),
        "Every lab is complete": (breach for lab in labs for breach in verify.lab_completeness(lab)),
        "Starters, READMEs and notebooks match their sources": (
            breach for lab in labs for breach in verify.generated_drift(lab)
        ),
        "The tables in the docs match the code": verify.outdated_tables(data),
        "Only one module uses git, and every call names its repository": verify.single_git_module(
            verify.SOURCE, data
        ),
        "The model takes one string": _model(),
    }
    if workspace := Workspace.find(Path.cwd()):
        rules["The workspace's copies match the course"] = verify.workspace_copies(workspace)
    with working("Verifying"):
        results = {title: _breaches(rule) for title, rule in rules.items()}
    for title, breaches in results.items():
        mark(not breaches, title, "\n".join(breaches))
    raise typer.Exit(1 if any(results.values()) else 0)


def _model() -> Iterator[str]:
    from nightrun.core.model import scripted_model

    yield from verify.model_signature(scripted_model)


def _breaches(rule: Iterator[str]) -> list[str]:
    found: list[str] = []
    try:
        found.extend(rule)
    except Exception as error:  # a file damaged enough to stop one rule is what another will name
        found.append(f"Could not finish: {type(error).__name__}: {error}")
    return found
