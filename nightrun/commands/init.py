"""`nightrun init`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ..core.types import CheckFailed, HarnessError
from ..decoding import read_text
from ..disk.notes import CHECKLIST_FILE, INIT_FILE
from ..disk.writing import write_atomically
from ..real.config import Config, read_config
from ..real.repository.feature_list import read_features
from ..real.repository.home import home_of
from ..real.repository.intake import PASSES_ALREADY
from ..real.repository.scratch import failing_checks
from ..real.starter import STARTERS, draft
from .options import BaseUrl, Confine, Model, Repo
from .terminal import one_line, out


def init(
    repo: Repo = Path(),
    spec: Annotated[
        Path | None, typer.Option(metavar="FILE", help="What to build. A model drafts the features from it.")
    ] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    confine: Confine = None,
) -> None:
    """Write the files that a run needs, keeping those that exist. Once there is a list, try its checks."""
    home_of(repo)
    config = read_config(repo, model=model, base_url=base_url, confine=confine)
    has_list = os.path.lexists(repo / CHECKLIST_FILE)
    if has_list:
        read_features(repo)
    if (model and not spec) or (spec and not config.model):
        raise HarnessError("A draft needs both --spec FILE and --model PROVIDER:NAME.")
    if spec and has_list:
        raise HarnessError(f"{repo / CHECKLIST_FILE} exists, and was kept. Move it away to draft another.")
    drafted = draft(repo, read_text(spec), config) if spec else {}

    for name, text in (STARTERS | drafted).items():
        if os.path.lexists(repo / name):
            out.print(f"kept     {name}", style="dim")
            continue
        write_atomically(repo / name, text)
        if name == INIT_FILE:
            (repo / name).chmod(0o755)
        out.print(f"{'drafted' if name in drafted else 'wrote':<8} {name}")
    out.print()
    if has_list:
        _try_checks(repo, config)
        out.print("\nCommit these files. Then start the night with `nightrun run`.")
    elif drafted:
        out.print("Read the draft first: a model wrote those commands, and they will run with your rights.")
        out.print("Then run `nightrun init` again, to try the checks.")
    else:
        out.print(
            f"Put your features in {CHECKLIST_FILE}. Then run `nightrun init` again, to try their checks."
        )


def _try_checks(repo: Path, config: Config) -> None:
    out.print("Trying the checks on a copy of your files. Each should fail, for the right reason.")
    try:
        failures = failing_checks(repo, config)
    except CheckFailed as error:
        out.print(f"Warning: no check could be tried. {one_line(str(error))}", style="yellow")
        return
    for feature in read_features(repo):
        name = one_line(feature.id)
        if not feature.check:
            out.print(f"Warning: {name} has no check, so it will stay unverified.", style="yellow")
        elif feature.id in failures:
            out.print(f"{name} fails: {one_line(failures[feature.id])}")
        elif feature.passes:
            out.print(f"{name} passes, as the list says.", style="green")
        else:
            out.print(f"Warning: the check of {name} {PASSES_ALREADY}", style="yellow")
