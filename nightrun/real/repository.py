"""A user's repository, opened for one night or one rejection. `open_repository` builds its parts in order."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..core import git
from ..core.types import Feature, HarnessError, RunState, Verdict, VerifyResult
from ..disk.events import read_outline
from ..disk.proposals import accepted_files
from ..loop.run import Run
from ..mechanisms import state
from ..night import HARNESS
from . import branch, merging, upgrade, worktree
from .agent_checkout import AgentCheckout
from .change_filter import ChangeFilter
from .check_checkout import CheckCheckout
from .checks import CheckRunner
from .commits import commit_of
from .config import Config
from .confinement import ENV_FOLDER, CheckoutConfig
from .dropped_work import dropped_work, notice_of
from .feature_list import FeatureList, committed_entries
from .paths import BRANCH, REF, make_home, make_outside, remove_if_possible
from .protection import Protection
from .regressions import Regressions
from .rejection_log import log_rejection
from .resume import Resume, tidy_on_error

_OWN_GATE = (
    "A night on a real repository runs its checks on commits, in a separate checkout. Do not replace its "
    "`gate` and `commit` slots."
)


@dataclass(frozen=True)
class Repository:
    path: Path  # the user's checkout, which nothing here changes
    users_commit: str  # their newest commit that the branch holds
    config: Config
    checkout_config: CheckoutConfig
    checkout: AgentCheckout
    feature_list: FeatureList
    protection: Protection
    change_filter: ChangeFilter
    checks: CheckRunner
    regressions: Regressions
    conflict: merging.Conflict | None = None  # a night raises it once it has confirmed the last run's work


def lock_run(repo: Path, config: Config, start: RunState) -> Run:
    """Return a run that holds the repository's lock, with its saved state or else with `start`.

    Closing `run.until_run_ends` releases the lock.
    """
    home = make_home(repo)
    upgrade.move_run_into(home, repo)
    run = Run(home, RepositoryProduct(), str, start, HARNESS, config.settings())
    try:
        state.load(run)
    except BaseException:
        run.until_run_ends.close()
        raise
    return run


def open_repository(
    run: Run,
    repo: Path,
    config: Config,
    checkout_config: CheckoutConfig,
    tell: Callable[[str], None],
    must_merge: bool = True,
) -> Repository:
    """Take over from the last run, merge the user's new commits into the branch, and build the parts.

    If those commits conflict with the branch, it raises Conflict. Without `must_merge` it leaves them out,
    and it confirms any passes that the last run left unconfirmed.
    """
    checkout = Resume(run, repo, checkout_config, tell).open_checkout()
    with tidy_on_error(run, checkout):
        run.until_run_ends.enter_context(checkout.locked())
        for notice in checkout_config.scratch_git.notices():
            tell(notice)
        log_rejection(run, git.head(checkout.work))  # in case a kill came between its commit and its event
        feature_list = FeatureList(repo, on_branch=committed_entries(checkout.work))
        users_commit, conflict = _merge_users_commits(run, repo, checkout, tell, must_merge)
        accepted = accepted_files(read_outline(run.home))
        protection = Protection(checkout.work, users_commit, config, feature_list.features, accepted)
        change_filter = ChangeFilter(checkout, protection, feature_list)

        checks_folder = make_outside(repo, worktree.checks_name(checkout.work), for_checks=True)
        for folder in (checks_folder, checkout.work.with_name(ENV_FOLDER), checkout.work.with_name("tmp")):
            run.until_run_ends.callback(remove_if_possible, folder)
        checks = CheckRunner(run, CheckCheckout(checks_folder, checkout_config), checkout, protection, config)
        regressions = Regressions(run, checkout, checks, feature_list, config.regression_seconds)
        if not must_merge:  # a night does this as it starts
            for reason in regressions.confirm_leftover_passes().values():
                tell(reason)
    return Repository(
        repo,
        users_commit,
        config,
        checkout_config,
        checkout,
        feature_list,
        protection,
        change_filter,
        checks,
        regressions,
        conflict,
    )


def _merge_users_commits(
    run: Run, repo: Path, checkout: AgentCheckout, tell: Callable[[str], None], must_merge: bool
) -> tuple[str, merging.Conflict | None]:
    """Merge the user's last commit. Returns their newest commit that the work then holds, and any conflict.

    The user can only resolve a conflict with work that is on the branch. So if the last run left unconfirmed
    work, the conflict is returned and not raised.
    """
    theirs, dropped = git.head(repo), dropped_work(repo, run.home)
    try:
        if notice := merging.take_in(checkout.work, run.home, theirs, branch.base_of(run.home)):
            tell(notice)
            git.command(checkout.work, "clean", "--quiet", "--force", "--force", "-d")  # a removed submodule
            checkout.mark_clean(git.head(checkout.work))
        if must_merge and dropped:
            tell(notice_of(dropped))
    except merging.Conflict as conflict:
        if not must_merge:
            tell(
                f"Your new commits conflict with the branch {BRANCH}, so this command runs without them. "
                "The next run will try to merge them."
            )
        elif checkout.changes.head == commit_of(repo, REF):
            raise
        return git.command(repo, "merge-base", theirs, checkout.changes.head).strip(), conflict
    return theirs, None


@dataclass(frozen=True)
class RepositoryProduct:
    """The `Product` of a real run. The loop asks it only for the fingerprint, since checks run on commits."""

    checkout: AgentCheckout | None = None  # None while the run is being opened

    def fingerprint(self) -> str:
        return self.checkout.fingerprint() if self.checkout else ""

    def loads(self) -> VerifyResult:
        return VerifyResult(Verdict.NOT_VERIFIED, "Only the checks can tell whether this code loads.")

    def smoke_test(self) -> VerifyResult:
        return VerifyResult(Verdict.NOT_VERIFIED, "Only a real night's own init slot runs the smoke test.")

    def start(self) -> None:
        raise HarnessError(_OWN_GATE)

    def check(self, feature: Feature) -> None:
        raise HarnessError(_OWN_GATE)

    def log_tail(self) -> str:
        return ""

    def stop(self) -> None:
        pass
