"""The course's harness, fitted to a user's repository.

The loop is the same, and this file fills its slots.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..core.types import HarnessError, RunState, Step, VerifyResult
from ..disk.events import Event
from ..loop.run import Run
from ..night import HARNESS
from ..sandbox.roles import MODEL
from .agents.call import Caller, caller_for
from .agents.program import INSTRUCTIONS, Agent
from .briefing import Briefing, settings_for_agent
from .claims import Claims
from .config import CONFIG_FILE, Config
from .confinement import CheckoutConfig
from .feature_list import read_features, require_committed_list
from .give_up import GiveUp
from .journal import Journal
from .models.adapter import Adapter
from .models.backoff import sleep_by_the_clock
from .models.compaction import fit
from .models.judge import SecondModel
from .models.meter import Meter
from .models.toolbox import NIGHT_ROLE, NIGHT_TOOLBOX
from .paths import home_of, update_links
from .proposals import Proposals
from .providers.chat import Provider
from .providers.connect import connect
from .repository import Repository, RepositoryProduct, lock_run, open_repository
from .resume import tidy_on_error
from .shutdown import Shutdown
from .startup import StartUp
from .steering.hints import with_hints
from .tools import NightTools

UNCONFINED = (
    "There is no sandbox. The agent's commands, and the code that it writes, run with your permissions. "
    "They can read and change your files, and use the network. Run without a sandbox only inside a "
    "container."
)


def repository_run(
    repo: Path,
    config: Config,
    tell: Callable[[str], None],
    provider: Provider | None = None,
    copied_from: Path | None = None,
) -> Run:
    """Return a run on `repo`, to be given to `launch`. It holds the repository's lock until that returns.

    `tell` gets notices for the user. `provider` takes the place of `config.model`. Bad input raises
    HarnessError.
    """
    home_of(repo)  # raises if it is no repository
    repo = repo.resolve()
    features = read_features(repo)
    require_committed_list(repo)
    worker = provider or _worker_in(config, tell)
    is_agent = isinstance(worker, Caller)
    judge = None
    if config.judge:
        judge = connect(config.judge, config.judge_base_url, config.judge_key_env, "`judge_key_env`")
    task = f"{config.task}\n{INSTRUCTIONS}" if is_agent else config.task
    settings = settings_for_agent(config.settings()) if is_agent else config.settings()
    if len(task) + 100 > settings.opening_budget:
        raise HarnessError(f"`task` in {CONFIG_FILE} is too long. Shorten it, or raise `context_limit`.")
    checkout_config = CheckoutConfig(repo, config, copied_from)

    run = lock_run(repo, config, RunState(task, features))
    run.settings = settings
    with ExitStack() as on_error:
        on_error.push(run.until_run_ends)  # which releases the lock
        repository = open_repository(run, repo, config, checkout_config, tell)
        with tidy_on_error(run, repository.checkout):
            _fill_slots(run, repository, task, worker, judge, tell)
        on_error.pop_all()
    return run


def _worker_in(config: Config, tell: Callable[[str], None]) -> Provider | Caller:
    """Return the provider or the agent that the settings name. Nothing is called yet."""
    config.require_one_worker()
    return (
        connect(config.model, config.base_url, config.key_env) if config.model else caller_for(config, tell)
    )


def _fill_slots(
    run: Run,
    repository: Repository,
    task: str,
    source: Provider | Caller,
    judge: Provider | None,
    tell: Callable[[str], None],
) -> None:
    """Give the run its model, and the slots that a real repository needs."""
    config, checkout, checkout_config = repository.config, repository.checkout, repository.checkout_config
    variables = checkout_config.make_environment(checkout.work)
    runner = checkout_config.runner(checkout.work, MODEL, variables)
    meter = Meter(run, config, checkout.keys)
    provider = None if isinstance(source, Caller) else source
    for notice in meter.notices(provider, judge):
        tell(notice)
    worker: Adapter | Agent
    if isinstance(source, Caller):
        checkout_config.sandbox.check_programs([source.program])
        tell(source.notice)
        agents_runner = checkout_config.runner(checkout.work, source.role, variables)
        worker = Agent(run, repository, source, agents_runner, meter)
    else:
        worker = Adapter(run, source, config, meter, NIGHT_TOOLBOX, NIGHT_ROLE)
    journal = Journal(run)
    briefing = Briefing(repository, runner, journal, meter, None if provider else worker.recall)
    second_model = SecondModel(judge, meter) if judge else None
    claims = Claims(repository, second_model, commands_outlive_step=bool(provider))
    proposals = Proposals(run, repository, claims, journal)
    give_up = GiveUp(run, repository, claims, journal)

    def after_step(run: Run, step: Step, result: VerifyResult) -> str:
        checkout_config.log_refused_hosts(run)
        told, waiting = proposals.after_step(run, step, result)
        return briefing.pass_on(run, told, give_up.stall(run, step, result, waiting))

    def keep_links(event: Event) -> None:
        if event["kind"] in ("start", "compaction", "green", "end"):
            update_links(repository.path, run.home)

    slots = replace(
        HARNESS,
        load=StartUp(repository, task, tell).load,
        state=briefing.opening,
        init=briefing.start_up,
        checklist=briefing.assign,
        compaction=partial(fit, chat=worker.chat) if isinstance(worker, Adapter) else fit,
        tools=NightTools(checkout, runner).by_name(),
        inspect=repository.change_filter.inspect,
        gate=claims.gate,
        commit=claims.commit,
        stall=after_step,
        recall=lambda run: worker.recall(run.settings.observation_limit // 3),
        supervise=Shutdown(repository, give_up).run_to_outcome,
    )
    run.slots = with_hints(slots, run, repository, tell)
    run.product, run.model, run.sleep = RepositoryProduct(checkout), worker, sleep_by_the_clock
    run.log.listeners.append(keep_links)
