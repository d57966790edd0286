"""The course's harness, fitted to a user's repository. The loop and the mechanisms are the same."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..core.types import Action, Feature, HarnessError, RunState
from ..disk.folder import WORK
from ..loop.run import Run
from ..night import HARNESS
from ..tools.runner import Runner
from ..tools.shell import run_with
from . import briefing
from .agent import INSTRUCTIONS, Agent
from .config import CONFIG_FILE, Config
from .ending import Ending
from .models.adapter import Adapter
from .models.judge import SecondModel
from .models.meter import Meter
from .providers.chat import Provider
from .providers.connect import connect
from .repository import worktree
from .repository.confine import confinement
from .repository.feature_list import features_of, read_entries
from .repository.home import home_of, make_home
from .repository.intake import Intake
from .repository.product import Repository
from .repository.protection import Protection
from .repository.verdicts import Verdicts, set_aside_what_is_built

Tool = Callable[[Run, Action], str]

WARNING = (
    "The agent's commands, and the code that it writes, run with your rights: they can read your files and "
    "reach the network. The worktree and the guard are not a sandbox. Add --confine, or use a container."
)


def repository_run(
    repo: Path, config: Config, tell: Callable[[str], None], provider: Provider | None = None
) -> Run:
    """A run on `repo`, ready to launch or to resume. Bad input raises before anything is written."""
    home, repo = home_of(repo), repo.resolve()
    entries = read_entries(repo)
    worktree.require_committed_list(repo)
    if not provider and bool(config.model) == bool(config.agent_cmd.strip()):
        raise HarnessError("Say who does the work: give one of --model PROVIDER:NAME and --agent-cmd CMD.")
    provider = provider or (connect(config.model, config.base_url) if config.model else None)
    second = connect(config.judge, config.judge_base_url) if config.judge else None
    settings = config.settings()
    task = config.task if provider else f"{config.task}\n{INSTRUCTIONS}"
    if len(task) + 100 > settings.opening_budget:
        raise HarnessError(f"`task` in {CONFIG_FILE} is too long. Shorten it, or raise `context_limit`.")

    make_home(repo)
    prefix = confinement(repo, home, config) if config.confine else []
    runner = Runner(home / WORK, prefix=prefix, pass_env=config.pass_env)
    product = Repository(runner, settings.command_seconds, config.smoke)
    intake, told = Intake(repo, product, tell, entries), briefing.Briefing(product, entries)
    tools = {name: _redacting(runner, tool) for name, tool in HARNESS.tools.items()}

    # The worker and the judge log to the run, so they are made after it. These reach them when called.
    def ask(context: str) -> str:
        return worker(context)

    def recall(run: Run) -> str:
        return worker.recall(run.settings.observation_limit // 3)

    def judge(run: Run, feature: Feature) -> str:
        return SecondModel(second, meter)(run, feature) if second else ""

    def load(run: Run) -> None:
        intake.load(run)
        set_aside_what_is_built(run)

    verdicts = Verdicts(product, Protection(repo, config.protected), judge)
    slots = replace(
        HARNESS,
        state=lambda run: runner.keys.redact(HARNESS.state(run)),
        init=told.start_up,
        checklist=told.assign,
        gate=verdicts.gate,
        stall=verdicts.stall,
        compaction=briefing.fit,
        supervise=Ending(intake).supervise,
        tools=tools | {"run": partial(run_with, runner)},
        load=load,
        inspect=verdicts.inspect,
        commit=verdicts.commit,
        recall=recall,
    )
    run = Run(home, product, ask, RunState(task, features_of(entries)), slots, settings)
    meter = Meter(run, config, runner.keys)
    worker = Adapter(run, provider, config, meter) if provider else Agent(run, product, config)
    return run


def _redacting(runner: Runner, tool: Tool) -> Tool:
    return lambda run, action: runner.keys.redact(tool(run, action))
