"""`course verify`."""

from collections.abc import Iterator
from pathlib import Path

import typer

from grader.labs import data_root, every_lab

from .. import verify
from ..workspace import Workspace
from .terminal import print_status, working


def command() -> None:
    """Check that the course's own files follow its rules.

    In a workspace, also check that the copies of those files are unchanged. The exit code is 1 if a rule is
    broken.
    """
    labs, data = every_lab(), data_root()
    rules = {
        "The frozen core matches its hashes": verify.frozen_core(verify.SOURCE, data),
        "Every lab is complete": (problem for lab in labs for problem in verify.lab_completeness(lab)),
        "Starters, READMEs and notebooks match their sources": (
            problem for lab in labs for problem in verify.generated_drift(lab)
        ),
        "The tables in the docs match the code": verify.outdated_tables(data),
        "The translations match the English": verify.outdated_translations(),
        "Only one module uses git, and every call names its repository": verify.single_git_module(
            verify.SOURCE, data
        ),
        "The model takes one string": _model(),
    }
    if workspace := Workspace.find(Path.cwd()):
        rules["The workspace's copies match the course"] = verify.workspace_copies(workspace)
    with working("Verifying"):
        results = {title: _problems(rule) for title, rule in rules.items()}
    for title, problems in results.items():
        print_status(not problems, title, "\n".join(problems))
    raise typer.Exit(1 if any(results.values()) else 0)


def _model() -> Iterator[str]:
    from nightrun.core.model import scripted_model

    yield from verify.model_signature(scripted_model)


def _problems(rule: Iterator[str]) -> list[str]:
    """Return the problems that a rule finds. An exception in the rule is reported as one more problem."""
    found: list[str] = []
    try:
        found.extend(rule)
    except Exception as error:  # a damaged file can crash one rule; another rule then names that file
        found.append(f"Could not finish: {type(error).__name__}: {error}")
    return found
