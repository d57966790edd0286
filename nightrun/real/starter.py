"""The files that `nightrun init` writes: a plain starting point, or a model's draft from a spec."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from ..core import git
from ..core.types import HarnessError, ModelError, Stop
from ..disk.notes import AGENTS_FILE, CHECKLIST_FILE, INIT_FILE
from ..loop.actions import ToolError, parse_reply
from ..loop.printable import encodable
from ..loop.transcript import clip
from ..morning.timeline import dollars
from ..tools.keys import Keys
from .config import CONFIG_FILE, VERSION, Config
from .feature_list import parse_entries
from .models.budget import Budget
from .models.meter import Metered, price_notice
from .projects import CHECKS_FOLDER, Project, uses_checks_folder
from .providers.chat import PromptTooLong, Request, Turn
from .providers.connect import connect

_DEFAULTS = Config()
_NO_SUITE = '# suite = "make test"'
_LEAVES_OUT = f'suite_leaves_out = ["{CHECKS_FOLDER}"]'
_EXAMPLE = {
    "id": "F01",
    "description": "Replace this example with your own feature: the file hello.txt says hello.",
    "check": "grep hello hello.txt",
    "passes": False,
}

STARTERS = {
    CHECKLIST_FILE: json.dumps([_EXAMPLE], indent=2) + "\n",
    INIT_FILE: """\
#!/bin/sh
# nightrun runs this script before every round of checks. It also runs it in the agent's checkout.
# Install what is missing. Start any service in the background, wait until it responds, and then exit.
# nightrun stops the service afterwards. Keep this script fast, and safe to run twice.
set -e
""",
    AGENTS_FILE: """\
# Rules for the agent

Describe here, in a few lines, what this project is and where its code is.
A line that starts with RULE: is always kept when the agent's context is shortened.

RULE: Work on one feature at a time, and keep the change small.
RULE: Never weaken a test to make a check pass. If the feature makes a test out of date, propose the change.
RULE: Never change anything outside this repository.
""",
    CONFIG_FILE: f"""\
# nightrun's settings. All are optional. An option on the command line overrides the setting here.
version = {VERSION}

# Who does the work. Set one of agent, agent_cmd and model.
# agent = "claude"  # or codex, gemini, opencode, aider. With a model: "claude:sonnet"
# agent_cmd = "my-agent"  # any other program that reads its prompt on standard input
# model = "openai:NAME"
# base_url = "https://gateway.example.com/v1"
# key_env = "GATEWAY_API_KEY"

max_steps = {_DEFAULTS.max_steps}
max_hours = {_DEFAULTS.max_hours:g}
max_usd = {_DEFAULTS.max_usd:g}

# The project's own tests or linters, which must also pass before a feature is accepted.
{_NO_SUITE}
# Folders to hide from the suite, because they contain tests for features that are not built yet.
{_LEAVES_OUT}

# Files that the agent may not change. It can only propose a change, for you to accept or decline.
# By default, your committed tests and test settings are protected. A list here replaces that default.
# protected = ["tests/", "package.json"]

# Every command runs in a sandbox. List here any other variables, hosts or files that commands need.
# pass_env = ["DATABASE_URL"]
# allow_hosts = ["api.example.com", "localhost:5432"]
# readable = ["~/datasets"]

# A command to run if the night stops before all features pass. It gets the reason on standard input.
# alert = "mail -s nightrun $USER"
""",
}

PLANNING = f"""\
You plan a software project for a coding agent that will work alone. Write no product code.
Split the spec into small features that a user could observe, in the order in which to build them.
Give each a `check`: a shell command, run in the project's top folder, that tries the feature end to end.
It must exit 0 only when the feature works, so it must fail now. It must need no file that is yet to be
written except the product itself, and must change nothing outside the folder.
{INIT_FILE} runs before the checks, in a fresh clone where no package is installed. It installs all that they
need, the test runner too, starts any service in the background, and ends.
It must exit 0 even now, when there is no service to start.
"""
SYSTEM = f"""\
{PLANNING}Reply in exactly this form:

@write {CHECKLIST_FILE}
```
[{{"description": "...", "check": "..."}}]
```
@write {INIT_FILE}
```
#!/bin/sh
...
```"""
ATTEMPTS = 3


def starters_for(repo: Path, projects: list[Project]) -> dict[str, str]:
    """Return the starting files, with the lines that install these projects and run their tests."""
    script = STARTERS[INIT_FILE] + "".join(project.set_up for project in projects)
    setting = f"suite = {json.dumps(suite)}" if (suite := suite_of(projects)) else _NO_SUITE
    settings = STARTERS[CONFIG_FILE].replace(_NO_SUITE, setting)
    if not suite or uses_checks_folder(repo):
        settings = settings.replace(_LEAVES_OUT, f"# {_LEAVES_OUT}")
    return STARTERS | {INIT_FILE: script, CONFIG_FILE: settings}


def suite_of(projects: list[Project]) -> str:
    return " && ".join(project.suite for project in projects if project.suite)


def draft(repo: Path, spec: str, config: Config, tell: Callable[[str], None] = print) -> dict[str, str]:
    """Return the checklist and `init.sh` as a model proposes them, and tell the user what that cost."""
    server, keys, budget = connect(config.model, config.base_url, config.key_env), Keys(), Budget(config)
    if notice := price_notice(server, budget):
        tell(notice)
    try:
        return _ask_for_draft(Metered(server, keys, budget), repo, spec, config)
    finally:
        if budget.usd:
            tell(f"Drafting cost {dollars(budget.usd)}.")


def _ask_for_draft(provider: Metered, repo: Path, spec: str, config: Config) -> dict[str, str]:
    """Ask until a draft can be used. The model is told what was wrong with a bad one."""
    keys = provider.keys
    names = encodable(clip(git.command(repo, "ls-files"), 4000))
    turns = [Turn("user", keys.redact(f"The files so far:\n{names or 'none'}\n\nThe spec:\n{spec}"))]
    problem = ""
    for _ in range(ATTEMPTS):
        try:
            answer = provider.complete(Request(SYSTEM, turns, (), config.reply_tokens, config.step_timeout))
        except (
            ModelError,
            PromptTooLong,
            Stop,
        ) as error:  # the user is there, and can decide whether to wait
            raise HarnessError(f"The model produced no draft, and nothing was written. {error}") from error
        try:
            if answer.unfinished:
                raise ToolError(f"The reply {answer.unfinished}. Plan fewer features.")
            return _files_in(keys.redact(answer.text))
        except (ToolError, HarnessError) as error:
            problem = str(error)
            said = answer.text.strip() or "(nothing)"
            turns = [turns[0], Turn("assistant", said), Turn("user", f"{problem} Send both files again.")]
    raise HarnessError(
        f"None of the {ATTEMPTS} drafts could be used, and nothing was written. The problem with the last "
        f"draft: {problem}"
    )


def _files_in(reply: str) -> dict[str, str]:
    files = {action.argument: action.blocks[0] for action in parse_reply(reply) if action.blocks}
    if missing := [name for name in (CHECKLIST_FILE, INIT_FILE) if name not in files]:
        raise ToolError(f"The reply has no `@write {missing[0]}` with a fenced block after it.")
    return checked_draft(files)


def checked_draft(files: Mapping[str, str]) -> dict[str, str]:
    """Return a draft's list, with no feature passing, and its `init.sh`. Raises HarnessError."""
    entries = [entry | {"passes": False} for entry in parse_entries(files[CHECKLIST_FILE], CHECKLIST_FILE)]
    return {
        CHECKLIST_FILE: json.dumps(entries, indent=2, ensure_ascii=False) + "\n",
        INIT_FILE: files[INIT_FILE],
    }
