"""Sets up commands in our checkouts: the sandbox, a scratch repository and a separate Python environment."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..core import git
from ..disk.events import RefusedHostsEvent
from ..disk.notes import INIT_FILE
from ..loop.run import Run
from ..sandbox.bubblewrap import require_bubblewrap
from ..sandbox.hosts import allow_hosts_line
from ..sandbox.roles import CHECKS, Role
from ..sandbox.sandbox import Sandbox
from ..tools.keys import Keys
from ..tools.runner import Runner
from .agent_access import agent_role
from .config import Config
from .paths import bases, common_folder, make_outside, remove, sandbox_name
from .scratch_git import ScratchGit
from .virtualenv import create_virtualenv, hide_users_scripts, packages_to_install

ENV_FOLDER = "env"  # beside a checkout. It is that checkout's virtual environment
_SHORTEST_KEY = 8


class CheckoutConfig:
    """The setup that the agent's checkout and the checks' checkout share."""

    def __init__(self, repo: Path, config: Config, copied_from: Path | None = None) -> None:
        """Set up the sandbox. `copied_from` is the user's repository, if `repo` is a copy of it.

        Raises HarnessError for bad input.
        """
        if config.confine:
            require_bubblewrap()
        self._users_repo = users_repo = copied_from or repo
        self._allow_hosts = config.allow_hosts
        self._pass_env = config.pass_env
        self._logged_hosts: list[str] = []
        self.max_file_mb = config.max_file_mb
        self.keys = keys_for(repo, config)
        self.scratch_git = ScratchGit(repo)
        name = sandbox_name(users_repo)
        self.sandbox = Sandbox(
            project=users_repo,
            folder=make_outside(users_repo, name) if config.confine else bases()[0] / name,
            keys=self.keys,
            confine=config.confine,
            pass_env=config.pass_env,
            allow_hosts=config.allow_hosts,
            readable=config.readable,
            writable=config.writable,
            hidden=[common_folder(users_repo), bases()[0]],
            owner=sandbox_name(repo),
        )

    def make_environment(self, work: Path, first_on_path: Sequence[Path] = ()) -> dict[str, str]:
        """Create an empty virtual environment beside `work`, and return the variables for commands there."""
        folder = work.with_name(ENV_FOLDER)
        remove(folder)
        create_virtualenv(self._users_repo, folder)
        variables = self._redirected_paths(work)
        variables["PATH"] = ":".join(
            [f"{folder}/bin", *map(str, first_on_path), variables.get("PATH", os.defpath)]
        )
        variables["PYTHON"] = f"{folder}/bin/python"
        if self.sandbox.environment.keys() & {"VIRTUAL_ENV", "CONDA_PREFIX"}:
            variables["VIRTUAL_ENV"] = str(folder)
        if "UV_PROJECT_ENVIRONMENT" in self.sandbox.environment:
            variables["UV_PROJECT_ENVIRONMENT"] = ".venv"
        return variables

    def runner_for_checks(self, work: Path, covers: Path) -> Runner:
        """Return a runner with a new environment and a home that holds only caches.

        The folder `covers` is made once, and hides the user's Python scripts. The agent's commands do not get
        it, because the agent itself may be such a script.
        """
        if not covers.exists():
            hide_users_scripts(self._users_repo, covers)
        self.sandbox.reset_home(CHECKS, remove)
        return self.runner(work, CHECKS, self.make_environment(work, [covers]), [covers])

    def runner(
        self, work: Path, role: Role, variables: Mapping[str, str], readable: Sequence[Path] = ()
    ) -> Runner:
        """Return a runner for commands in `work`. They can read the history, and cannot change it."""
        writable = [work.with_name("git"), work.with_name(ENV_FOLDER)]
        readable = [*self.scratch_git.object_folders(), *readable]
        return self.sandbox.runner(work, role, writable, readable, variables)

    def advice(self, texts: Sequence[str]) -> list[str]:
        """Return the settings that may fix failed commands, given each command's text with its output."""
        if not texts:
            return []
        explained = self.keys.redact(self.sandbox.explain("\n".join(texts)))
        return [*self.advice_on_packages(texts), *explained.splitlines()]

    def advice_on_packages(self, texts: Sequence[str]) -> list[str]:
        """Return what `init.sh` should install, if failed commands need packages that the user has."""
        if not (packages := packages_to_install(self._users_repo, "\n".join(texts))):
            return []
        return [
            "The packages in your own Python environment are not available to the checks or the agent. Add "
            f"this line to {INIT_FILE}, and commit it: python -m pip install --quiet {' '.join(packages)}"
        ]

    def log_refused_hosts(self, run: Run) -> None:
        """Log all the hosts that the sandbox has refused in this run, if there is a new one among them."""
        secrets = [value.lower() for value in self.keys.values]  # a host's name has lost its capitals
        hosts = [host for host in self.sandbox.refused_hosts() if not any(each in host for each in secrets)]
        if set(hosts) - set(self._logged_hosts):
            self._logged_hosts = hosts
            setting = allow_hosts_line(self._allow_hosts, hosts)
            run.log.add(
                RefusedHostsEvent(kind="refused hosts", step=run.state.steps, hosts=hosts, setting=setting)
            )

    def _redirected_paths(self, work: Path) -> dict[str, str]:
        """Return the variables such as PATH, with each folder of the user's checkout moved to `work`.

        PYTHONPATH keeps no other folder, since that would bring in packages, unless `pass_env` names it.
        """
        variables = {}
        for name, value in self.sandbox.environment.items():
            if name.endswith("PATH"):
                folders = [self._redirected(folder, work) for folder in value.split(":")]
                if name == "PYTHONPATH" and name not in self._pass_env:
                    folders = [folder for folder in folders if (work / folder).is_relative_to(work)]
                variables[name] = ":".join(folders)
        return variables

    def _redirected(self, folder: str, work: Path) -> str:
        real = Path(os.path.realpath(folder))
        if not os.path.isabs(folder) or not real.is_relative_to(self._users_repo):
            return folder
        if (real.parent / "pyvenv.cfg").exists():  # the agent, or a tool such as uv, may be installed there
            return folder
        return str(work / real.relative_to(self._users_repo))


def role_of_agent(config: Config) -> Role:
    return agent_role(config.agent_cmd, config.key_env, config.base_url)


def keys_for(repo: Path, config: Config) -> Keys:
    """Return the secrets to withhold.

    A plain word that appears in the user's committed files, such as `placeholder`, is not treated as a
    secret.
    """
    keys = Keys([*config.pass_env, *role_of_agent(config).pass_env])
    # These two variables hold keys, whatever they are called.
    named = (os.environ.get(name, "").strip() for name in (config.key_env, config.judge_key_env))
    secrets = {*keys.values, *(value for value in named if len(value) >= _SHORTEST_KEY)}
    keys.values = sorted(secrets, key=len, reverse=True)
    for value in [value for value in keys.values if re.fullmatch("[A-Za-z_ -]+", value)]:
        try:
            git.command(repo, "grep", "--quiet", "--fixed-strings", "-e", value, "HEAD", "--")
        except git.GitError:
            continue
        keys.values.remove(value)
    return keys
