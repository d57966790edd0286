"""The course's harness, fitted to a user's repository. The loop and the mechanisms are the same."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..context import rebuild_context
from ..core.types import Action, Feature, HarnessError, RunState
from ..disk.events import Event
from ..loop.run import Run
from ..night import HARNESS
from ..tools.keys import Keys
from ..tools.shell import run_with
from . import briefing
from .agent import INSTRUCTIONS, Agent
from .config import CONFIG_FILE, Config
from .ending import Ending
from .idleness import Idleness
from .models.adapter import Adapter
from .models.backoff import sleep_by_the_clock
from .models.judge import SecondModel
from .models.meter import Meter
from .persistence import Persistence
from .providers.chat import Provider
from .providers.connect import connect
from .repository import worktree
from .repository.feature_list import features_of, read_entries
from .repository.home import home_of, link_paths, make_home
from .repository.intake import Intake
from .repository.product import Repository
from .repository.screening import keys_for
from .repository.verdicts import Verdicts, set_aside_what_is_built
from .steering.hints import steered

Tool = Callable[[Run, Action], str]

WARNING = (
    "The agent's commands, and the code that it writes, run with your rights: they can read your files and "
    "reach the network. The worktree and the guard are not a sandbox. Add --confine, or use a container."
)


def repository_run(
    repo: Path,
    config: Config,
    tell: Callable[[str], None],
    provider: Provider | None = None,
    copied_from: Path | None = None,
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

    keys = keys_for(repo)
    product = Repository(settings.command_seconds, config.smoke, config.suite)
    intake = Intake(repo, product, tell, entries, config, keys, copied_from)
    make_home(repo)
    told = briefing.Briefing(product, entries)
    tools = {name: _redacting(keys, tool) for name, tool in HARNESS.tools.items()}

    def run_command(run: Run, action: Action) -> str:
        product.tree.lend()
        return run_with(product.runner, run, action)

    def keep_paths(event: Event) -> None:
        if event["kind"] in ("start", "compaction", "green", "end"):
            link_paths(repo, home)

    # The worker and the judge log to the run, so they are made after it. These reach them when called.
    def ask(context: str) -> str:
        idleness.halt_if_hopeless()
        return worker(context)

    def recall(run: Run) -> str:
        return worker.recall(run.settings.observation_limit // 3)

    def judge(run: Run, feature: Feature) -> str:
        return SecondModel(second, meter)(run, feature) if second else ""

    def load(run: Run) -> None:
        intake.load(run)
        set_aside_what_is_built(run)

    persistence = Persistence(strict="max_failures" in config.model_fields_set)
    verdicts = Verdicts(product, judge, bool(provider), persistence)
    slots = replace(
        HARNESS,
        state=lambda run: keys.redact(rebuild_context(run.work.parent, run.settings.opening_budget)),
        init=told.start_up,
        checklist=told.assign,
        gate=verdicts.gate,
        stall=verdicts.stall,
        compaction=briefing.fit,
        supervise=Ending(intake).supervise,
        tools=tools | {"run": run_command},
        load=load,
        inspect=verdicts.inspect,
        commit=verdicts.commit,
        recall=recall,
    )
    run = Run(home, product, ask, RunState(task, features_of(entries)), steered(slots, intake), settings)
    run.sleep, idleness = sleep_by_the_clock, Idleness(run, product)
    run.log.listeners.append(keep_paths)
    meter = Meter(run, config, keys)
    worker = Adapter(run, provider, config, meter) if provider else Agent(run, product, config)
    return run


def _redacting(keys: Keys, tool: Tool) -> Tool:
    return lambda run, action: keys.redact(tool(run, action))
