"""The course's harness, fitted to a user's repository. The loop and the mechanisms are the same."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..actions import ToolError
from ..core.types import Action, HarnessError, RunState, Step, Verdict, VerifyResult
from ..night import HARNESS
from ..run import WORK, Run
from . import briefing, worktree
from .adapter import Adapter
from .agent import INSTRUCTIONS, Agent
from .chat import Provider, connect
from .config import CONFIG_FILE, Config
from .confine import confinement
from .ending import Ending
from .feature_list import features_of, read_entries
from .home import home_of, make_home
from .intake import Intake
from .judge import SecondModel
from .meter import Meter
from .product import Repository
from .protection import Protection
from .runner import Runner
from .verdicts import Verdicts, set_aside_what_is_built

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
    tools = {name: _redacting(runner, tool) for name, tool in HARNESS.tools.items()}
    slots = replace(HARNESS, tools=tools | {"run": partial(run_shell, runner)})
    run = Run(home, product, str, RunState(task, features_of(entries)), slots, settings)

    meter = Meter(run, config, runner.keys)
    run.model = worker = Adapter(run, provider, config, meter) if provider else Agent(run, product, config)
    intake = Intake(repo, product, tell, entries)
    told = briefing.Briefing(product, entries)
    judge = SecondModel(second, meter) if second else None
    verdicts = Verdicts(product, Protection(repo, config.protected), judge)

    def load(run: Run) -> None:
        intake.load(run)
        set_aside_what_is_built(run)

    def stall(run: Run, step: Step, result: VerifyResult) -> str:
        notice = verdicts.stall(run, step, result)
        if notice or result.verdict is Verdict.PASSED:
            product.tree.note_clean(run.state.green_point)
        return "\n".join(filter(None, (worker.recall(run.settings.observation_limit // 3), notice)))

    run.slots = replace(
        slots,
        load=load,
        state=lambda run: runner.keys.redact(HARNESS.state(run)),
        init=told.start_up,
        checklist=told.assign,
        compaction=briefing.fit,
        inspect=verdicts.inspect,
        gate=verdicts.gate,
        commit=verdicts.commit,
        stall=stall,
        supervise=Ending(intake).supervise,
    )
    return run


def run_shell(runner: Runner, run: Run, action: Action) -> str:
    """The run tool, through the runner, which confines a command and ends all that it leaves behind."""
    if not (command := "\n".join([action.argument, *action.blocks]).strip()):
        raise ToolError("Give the command to run.")
    result = runner.job(run.until_window_ends).run(command, run.settings.command_seconds)
    status = "timed out" if result.exit_code is None else f"exit {result.exit_code}"
    return f"{status}\n{result.output.replace(f'{run.work}/', '')}".rstrip()


def _redacting(runner: Runner, tool: Tool) -> Tool:
    return lambda run, action: runner.keys.redact(tool(run, action))
