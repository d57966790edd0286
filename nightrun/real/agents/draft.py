"""`nightrun init --spec` with an agent. It works on a copy, and only the two drafted files are taken."""

from collections.abc import Callable
from pathlib import Path

from ...core import git
from ...core.types import HarnessError, Stop
from ...decoding import read_text
from ...disk.notes import CHECKLIST_FILE, INIT_FILE
from ...loop.transcript import clip
from ...morning.timeline import dollars
from ...tools.runner import Runner
from ..check_checkout import CheckCheckout
from ..config import Config
from ..confinement import CheckoutConfig
from ..copies import copy_of
from ..models.budget import Budget
from ..starter import ATTEMPTS, PLANNING, checked_draft
from .call import Caller, Task, caller_for
from .faults import Kind

_PROMPT = f"""\
{PLANNING}Nobody can answer questions. Write these two files in this folder, change no other, and then exit:
{CHECKLIST_FILE}, as [{{"description": "...", "check": "..."}}], and {INIT_FILE}, which starts with #!/bin/sh.

The spec:
"""
_QUOTED = 400  # characters


def draft_with_agent(repo: Path, spec: str, config: Config, tell: Callable[[str], None]) -> dict[str, str]:
    """Return the checklist and `init.sh` as an agent proposes them, and tell the user what that cost."""
    caller, budget = caller_for(config, tell), Budget(config)
    with copy_of(repo) as copy:
        checkout_config = CheckoutConfig(copy, config, repo.resolve())
        checkout_config.sandbox.check_programs([caller.program])
        (folder := copy.with_name("draft")).mkdir()
        work = CheckCheckout(folder, checkout_config).check_out(git.head(copy), True, {}).work
        runner = checkout_config.runner(work, caller.role, checkout_config.make_environment(work))
        tell(
            f"{caller.title} is drafting the feature list and init.sh, in a copy of your repository. This "
            "can take a few minutes."
        )
        try:
            return _ask_for_draft(caller, runner, runner.keys.redact(spec), config, budget)
        except Stop as stop:
            raise HarnessError(
                f"The agent produced no draft, and nothing was written. {stop.reason}"
            ) from stop
        finally:
            if budget.usd:
                tell(f"Drafting cost {dollars(budget.usd)}.")


def _ask_for_draft(
    caller: Caller, runner: Runner, spec: str, config: Config, budget: Budget
) -> dict[str, str]:
    """Call the agent until its draft can be used. An outage is not retried, because the user is waiting."""
    problem = ""
    for _ in range(ATTEMPTS):
        budget.require()
        prompt = _PROMPT + spec
        if problem:
            prompt += f"\n\nYour last draft could not be used. {problem}"
        call = caller.call(Task(runner, prompt, config.step_timeout, budget, budget.add))
        try:
            return checked_draft({name: _read(runner, name) for name in (CHECKLIST_FILE, INIT_FILE)})
        except HarnessError as error:
            problem = str(error)
        if call.fault:
            advice = f"\n{caller.access_advice}" if call.fault.kind is Kind.NO_ACCESS else ""
            raise HarnessError(
                f"{caller.title} {call.ending} and produced no draft, so nothing was written. Its last "
                f"output: {clip(call.fault.words, _QUOTED) or 'none'}{advice}"
            )
    raise HarnessError(
        f"None of the {ATTEMPTS} drafts could be used, and nothing was written. The problem with the last "
        f"draft: {problem}"
    )


def _read(runner: Runner, name: str) -> str:
    path = runner.work / name
    if path.is_symlink() or not path.is_file():  # a link could lead to a file of the user's
        raise HarnessError(f"{name} was not written, or is not a regular file.")
    return runner.keys.redact(read_text(path))
