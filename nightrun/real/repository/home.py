"""Where a repository's run lives."""

from pathlib import Path

from ...core.types import HarnessError
from ...disk.folder import WORK

# Not under .git/, because test runners skip such paths and coding agents refuse to write there.
HOME = ".nightrun"
BRANCH = "nightrun"


def home_of(repo: Path) -> Path:
    """The folder for the worktree, the state and the log. Raises HarnessError unless `repo` is one."""
    repo = repo.resolve()
    if not repo.is_dir():
        raise HarnessError(f"{repo} is not a folder. Give the top folder of a git repository.")
    if repo.parts[-2:] == (HOME, WORK):
        raise HarnessError(f"{repo} is nightrun's own worktree. Give your repository, {repo.parents[1]}.")
    if not (repo / ".git").exists():
        top = next((parent for parent in repo.parents if (parent / ".git").exists()), None)
        advice = f"Give the top folder, {top}, or run" if top else "Run"
        raise HarnessError(f"{repo} is not a git repository. {advice} `git init` there and commit.")
    return repo / HOME


def make_home(repo: Path) -> Path:
    """Create the folder. It ignores itself, so the user's `git status` stays as it was."""
    home = home_of(repo)
    home.mkdir(mode=0o700, exist_ok=True)
    (home / ".gitignore").write_text("*\n")
    return home
