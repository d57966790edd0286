"""Follow docs/your-repository.md on a real library, with an agent that replays its upstream commits.

    python benchmarks/replay.py CLONE [--activate SCRIPT] --feature COMMIT CHECK [--feature COMMIT CHECK ...]

CLONE is a clone of the library, which is only read. The night starts before the first COMMIT, in a copy.
Each COMMIT, less its changelog, is one feature, and CHECK is a command that passes only once it is there.
A check can take the commit's own tests from the history, with `git show COMMIT:FILE`.
The night uses the `init.sh` and the settings that `nightrun init` proposes, unchanged, so it is confined.
A commit that has to change a test becomes a proposal. The script accepts it, and runs the next night.

The script needs the library's tools on PATH, and its package registry. It exits 1 unless every feature
passes, the user's own environment is unchanged, and the proposed suite passes after the merge.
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
# It starts each call from the last commit. A patch that needs an earlier proposal does not apply yet.
AGENT = """
    git reset -q --hard; git clean -qfd
    if git apply upstream/$NIGHTRUN_FEATURE; then echo "PROPOSAL: upstream changed these tests."
    else echo "BLOCKED: an earlier feature is missing."; fi
"""
_PRINT_IDS = "import json, sys; print(*(each['feature'] for each in json.load(sys.stdin)['proposals']))"
PROPOSED = shlex.join([sys.executable, "-c", _PRINT_IDS])
ENVIRONMENT = 'find "${VIRTUAL_ENV:-node_modules}" -type f -exec cksum {} + 2>/dev/null | sort | cksum'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--feature", nargs=2, action="append", required=True, metavar=("COMMIT", "CHECK"))
    parser.add_argument("--activate", default=":", help="makes and enters the user's own environment")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="replay-") as scratch:
        repo = Path(scratch, "library")

        def git(*words: str) -> str:
            return subprocess.check_output(["git", "-C", repo, *words], text=True)

        subprocess.run(["git", "clone", "-q", options.clone, repo], check=True)
        git("checkout", "-qB", "work", f"{options.feature[0][0]}^")
        (repo / "upstream").mkdir()
        entries = []
        for commit, check in options.feature:
            patch = git("diff", f"{commit}^", commit, "--", ":!CHANGE*", ":!History*")
            (repo / "upstream" / commit).write_text(patch)
            title = git("show", "-s", "--format=%s", commit).strip()
            entries.append({"id": commit, "title": title, "check": check})
        Path(scratch, "list").write_text(json.dumps({"features": entries}, indent=2))
        script = f"""
            {options.activate}
            before=$({ENVIRONMENT}); export XDG_STATE_HOME={scratch}/state
            {NIGHTRUN} init; cp ../list feature_list.json; {NIGHTRUN} init; git add .; {COMMIT} -m Prepare
            for night in $(seq {len(entries) + 1}); do
                {NIGHTRUN} run --agent-cmd {shlex.quote(AGENT)} --max-steps {2 * len(entries)} && break
                test $night -le {len(entries)}
                {NIGHTRUN} accept
                for id in $({NIGHTRUN} status --json | {PROPOSED}); do {NIGHTRUN} accept $id; done
            done
            test "$before" = "$({ENVIRONMENT})"; {NIGHTRUN} merge; git diff --stat @{{1}}
        """
        subprocess.run(["bash", "-ec", script], cwd=repo, check=True)
        suite = tomllib.loads((repo / "nightrun.toml").read_text())["suite"]
        subprocess.run(f"./init.sh && {suite}", shell=True, cwd=repo, check=True, stdin=subprocess.DEVNULL)
    print(f"All {len(entries)} features passed, and so does the library's own suite after the merge.")


if __name__ == "__main__":
    main()
