"""`nightrun init`."""

import json
import os
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ..core.types import Feature, HarnessError
from ..decoding import read_text
from ..disk.notes import CHECKLIST_FILE, INIT_FILE
from ..disk.writing import write_atomically
from ..real.agents.draft import draft_with_agent
from ..real.checks import SUITE, advice_on_suite
from ..real.commits import commit_of, ignored_among
from ..real.config import CONFIG_FILE, Config, read_config
from ..real.copies import copy_of, try_checks
from ..real.feature_list import read_features
from ..real.harness import UNCONFINED
from ..real.paths import home_of
from ..real.projects import projects_in
from ..real.protection import Protection
from ..real.scratch_git import ScratchGit
from ..real.starter import STARTERS, draft, starters_for, suite_of
from ..real.startup import PASSES_ALREADY
from .options import Agent, AgentCmd, BaseUrl, Confine, KeyEnv, MaxUsd, Model, Repo, tell
from .terminal import one_line, out


def init(
    repo: Repo = Path(),
    spec: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A file that describes what to build. A coding agent or a model reads this file, and "
            "drafts the feature list and init.sh.",
        ),
    ] = None,
    agent: Agent = None,
    agent_cmd: AgentCmd = None,
    model: Model = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    max_usd: MaxUsd = None,
    confine: Confine = None,
) -> None:
    """Write the files that a run needs. Files that already exist are kept.

    If a feature list already exists, this command also runs its checks on a copy of your files.
    """
    home_of(repo)
    worker = {"agent": agent, "agent_cmd": agent_cmd, "model": model}
    config = read_config(repo, **worker, base_url=base_url, key_env=key_env, max_usd=max_usd, confine=confine)
    has_list = os.path.lexists(repo / CHECKLIST_FILE)
    if has_list:
        read_features(repo)
    has_worker = config.agent or config.agent_cmd or config.model
    if (any(worker.values()) and not spec) or (spec and not has_worker):
        raise HarnessError(
            "To draft a feature list, give both --spec FILE and either --agent NAME or --model PROVIDER:NAME."
        )
    if spec and has_list:
        raise HarnessError(
            f"{repo / CHECKLIST_FILE} already exists. To draft a new list, move that file away first."
        )
    drafted = _draft(repo, spec, config) if spec else {}

    projects, had_config = projects_in(repo), os.path.lexists(repo / CONFIG_FILE)
    for name, text in (starters_for(repo, projects) | drafted).items():
        if os.path.lexists(repo / name):
            out.print(f"kept     {name}", style="dim")
            continue
        write_atomically(repo / name, text)
        kinds = ""
        if name == INIT_FILE:
            (repo / name).chmod(0o755)
            kinds = "" if name in drafted else "".join(f"  ({project.kind})" for project in projects)
        out.print(f"{'drafted' if name in drafted else 'wrote':<8} {name}{kinds}")
    out.print()
    if (suite := suite_of(projects)) and not config.suite:
        if had_config:
            out.print(
                f'To run your own tests after each feature, put this in {CONFIG_FILE}: suite = "{suite}"'
            )
        else:
            out.print(f"Each feature must also pass `{suite}`. That is `suite` in {CONFIG_FILE}.")
            written = read_config(repo).model_dump(include={"suite", "suite_leaves_out"})
            config = config.model_copy(update=written)
    ignored = ignored_among(repo, list(STARTERS))
    if ignored:
        out.print(
            f"Git ignores some of these files. Add them with: git add -f {' '.join(ignored)}", style="yellow"
        )
    for notice in ScratchGit(repo.resolve()).notices():  # such as a submodule that is empty
        tell(notice)
    features = read_features(repo)
    with copy_of(repo, tuple(ignored)) if has_list else nullcontext(repo) as source:
        if commit_of(source, "HEAD"):
            _show_protected_files(Protection(source, "HEAD", config, features))
        if has_list:
            _try_checks(source, repo.resolve(), config, features)
    if has_list:
        if has_worker:
            out.print("\nCommit these files. Then start the night with `nightrun run`.")
        else:
            out.print("\nCommit these files. Then choose a coding agent or a model, and start the night:")
            out.print("  nightrun run --agent NAME            # a coding agent, such as claude or codex")
            out.print("  nightrun run --model PROVIDER:NAME   # a model")
            out.print("  nightrun run --agent-cmd CMD         # any other agent program")
    elif drafted:
        out.print("Read the draft first. A model wrote the checks, and they decide which features pass.")
        out.print("Then run `nightrun init` again to test the checks.")
    else:
        out.print(
            f"Put your features in {CHECKLIST_FILE}. Then run `nightrun init` again to test their checks."
        )


def _draft(repo: Path, spec: Path, config: Config) -> dict[str, str]:
    """Return the drafted files. If the spec is in the repository, each feature names the spec file."""
    config.require_one_worker()
    text = read_text(spec)
    if not config.model and not config.confine:
        tell(UNCONFINED)
    files = (draft if config.model else draft_with_agent)(repo, text, config, tell)
    if spec.resolve().is_relative_to(repo.resolve()):
        pointer = {"spec": str(spec.resolve().relative_to(repo.resolve()))}
        entries = [entry | pointer for entry in json.loads(files[CHECKLIST_FILE])]
        files[CHECKLIST_FILE] = json.dumps(entries, indent=2, ensure_ascii=False) + "\n"
    return files


def _show_protected_files(protection: Protection) -> None:
    """Print which files the agent may not change."""
    for line in protection.summary():
        out.print(one_line(line, 600))
    out.print(f"To choose the protected files yourself, set `protected` in {CONFIG_FILE}.\n", style="dim")


def _try_checks(copy: Path, repo: Path, config: Config, features: tuple[Feature, ...]) -> None:
    """Run the checks on a copy of the repository, and print the results and any advice."""
    out.print("Running the checks on a copy of your files. Each should fail until its feature is built.")
    found = try_checks(copy, "HEAD", repo, config, features)
    if found.init_failure:
        out.print(f"Warning: no check could run. {one_line(found.init_failure)}", style="yellow")
        out.print(f"A night will not start until {INIT_FILE} works.", style="yellow")
    else:
        _show_failures(found.failures, config, features)
    if SUITE in found.failures and (advice := advice_on_suite(config, copy)):
        out.print(advice.strip(), style="yellow")
    for line in found.advice:
        out.print(one_line(line, 1000), style="yellow")


def _show_failures(failures: dict[str, str], config: Config, features: tuple[Feature, ...]) -> None:
    """Print the result of the suite and of each feature's check."""
    if SUITE in failures:
        out.print(
            f"Warning: the suite fails. Until it passes, no feature can pass. {one_line(failures[SUITE])}",
            style="yellow",
        )
    elif config.suite.strip():
        out.print("The suite passes.", style="green")
    for feature in features:
        name = one_line(feature.id)
        if not feature.check:
            out.print(f"Warning: {name} has no check, so it will stay unverified.", style="yellow")
        elif feature.id in failures:
            out.print(f"{name} fails: {one_line(failures[feature.id])}")
        elif feature.passes:
            out.print(f"{name} passes, as the list says.", style="green")
        else:
            out.print(f"Warning: the check of {name} {PASSES_ALREADY}", style="yellow")
