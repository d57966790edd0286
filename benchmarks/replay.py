"""Follow docs/your-repository.md on a real library, with an agent that replays its upstream commits.

    python benchmarks/replay.py CLONE --check COMMAND [--activate SCRIPT] COMMIT...

CLONE is a clone of the library, which is only read. The night starts before the first COMMIT, in a copy, and
each COMMIT, less its changelog, is one feature.
Its check is COMMAND, with {} for the test files that the commit changed, which
are put under checks/ as they then were. The script needs the library's package registry. It exits 1 unless
every feature passes, the proposed suite passes after the merge, and the active environment is unchanged.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

NIGHTRUN = f"{shlex.quote(sys.executable)} -m nightrun"
COMMIT = "git -c user.name=User -c user.email=user@example.invalid commit -q"
ENVIRONMENT = 'find "${VIRTUAL_ENV:-node_modules}" -type f -exec cksum {} + | sort | cksum'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("commits", nargs="+", metavar="COMMIT")
    parser.add_argument("--check", required=True)
    parser.add_argument("--activate", default=":", help="makes and enters the user's own environment")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="replay-") as scratch:
        repo = Path(scratch, "library")

        def git(*words: str) -> str:
            return subprocess.check_output(["git", "-C", repo, *words], text=True)

        subprocess.run(["git", "clone", "-q", options.clone, repo], check=True)
        git("checkout", "-qB", "work", f"{options.commits[0]}^")
        entries = []
        for commit in options.commits:
            Path(scratch, commit).write_text(git("show", "--format=", commit, "--", ":!*.md"))
            tests = git("show", "--format=", "--name-only", commit, "--", "test", "tests").split()
            copies = [f"checks/{commit}_{Path(name).name}" for name in tests]
            for name, copy in zip(tests, copies, strict=True):
                (repo / copy).parent.mkdir(exist_ok=True)
                (repo / copy).write_text(git("show", f"{commit}:{name}"))
            title, check = git("show", "-s", "--format=%s", commit), options.check.format(" ".join(copies))
            entries.append({"id": commit, "title": title.strip(), "check": check})
        Path(scratch, "list").write_text(json.dumps({"features": entries}, indent=2))
        script = f"""
            {options.activate}
            before=$({ENVIRONMENT}); export XDG_STATE_HOME={scratch}
            {NIGHTRUN} init; cp ../list feature_list.json; {NIGHTRUN} init; git add .; {COMMIT} -m Prepare
            {NIGHTRUN} run --agent-cmd 'git apply {scratch}/$NIGHTRUN_FEATURE'
            test "$before" = "$({ENVIRONMENT})"; git merge -q nightrun; git diff --stat @{{1}}
        """
        subprocess.run(["bash", "-ec", script], cwd=repo, check=True)
        subprocess.run(
            tomllib.loads((repo / "nightrun.toml").read_text())["suite"], shell=True, cwd=repo, check=True
        )
    print(f"All {len(entries)} features passed, and so does the library's own suite after the merge.")


if __name__ == "__main__":
    main()
