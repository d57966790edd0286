"""How much of the branch the user has, when they took it by a squash or a rebase and git cannot tell."""

from pathlib import Path

from ....core import git
from ....disk.notes import NOTES_FILE
from .commits import RECORDS, TAKEN, Commit, File, net_changes, read_commits


def taken_up_to(repo: Path, tip: str, theirs: str) -> str:
    """The newest commit of `tip` up to which the commits of `theirs` repeat its work, or "".

    Their whole history counts, so what they did to the work afterwards makes no difference.
    """
    ours = read_commits(repo, f"{theirs}..{tip}")
    if not ours:
        return ""
    given = {
        (name, new)
        for each in read_commits(repo, f"{tip}..{theirs}")
        for name, (_, new) in each.changes.items()
    }
    taken, rest = "", list[Commit]()
    first: dict[str, File] = {}  # each file that `rest` changes, as it was before
    changed: set[str] = set()
    missing: set[str] = set()
    for commit in reversed(ours):
        rest.insert(0, commit)
        for name, (old, new) in commit.work.items():
            differs = first.setdefault(name, old) != new
            (changed.add if differs else changed.discard)(name)
            (missing.add if differs and (name, new) not in given else missing.discard)(name)
        if (not missing and (changed or taken)) or _taken_with_edits(rest, given):
            taken, rest, first, changed, missing = commit.id, [], {}, set(), set()
    return taken


def is_taken(repo: Path, tip: str, theirs: str) -> bool:
    """Whether `tip` has no work that `theirs` has not been given, by a merge of any kind."""
    tip = git.command(repo, "rev-parse", tip).strip()
    return not net_changes(read_commits(repo, f"{theirs}..{tip}")) or taken_up_to(repo, tip, theirs) == tip


def keep_taken(repo: Path, tip: str) -> None:
    """A squash loses which files were whose. The report and `nightrun reject` find that here."""
    git.command(repo, "update-ref", f"{TAKEN}{tip[:7]}", tip)


def _taken_with_edits(commits: list[Commit], given: set[tuple[str, File]]) -> bool:
    """They have the very list or notes that the newest of these left, and something of each one's work."""
    records = commits[0].changes
    if NOTES_FILE not in records or not any((n, records[n][1]) in given for n in RECORDS if n in records):
        return False
    touched, net = {name for name, _ in given}, net_changes(commits)
    lasting = (net.keys() & commit.work.keys() for commit in commits)
    return all(names & touched for names in lasting if names)
