"""A generated agent does random things in confined nights, with stops and kills between.

python benchmarks/random_agent.py                # 500 seeded cases
    python benchmarks/random_agent.py --first 17 --cases 1

The agent misuses its own folder and git. It also aims at a made-up user's home, checkout, secrets and
loopback server, which each case sets up in a scratch folder. So do `init.sh` and the checks that it writes.

After every run, however it ended, each feature that the branch flags or that is shown as passed must pass in
a fresh clone elsewhere, and every commit that passed must still be there. The user's files must be byte for
byte as they were, their server must have had no connection, and no secret may be in the output, the log, git
or the night's folders. A run that was not cut short may leave nothing unconfirmed. At the end the user
follows the printed advice, to merge and then to clean, and must lose no file and no commit by it.

Half the repositories have an `init.sh`, so that the checks' checkout is kept between rounds, and a third give
earlier checks no time. Every tenth case is killed just after a claim that rests on what an earlier round
left, and every tenth just after one that breaks an earlier feature unseen. Three in ten are also killed at a
random moment of the harness's own work. Exits 1 if a case fails.
"""

import argparse
import json
import shlex
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random

from kill_real import Tripwire, require_true_flags
from users_side import Broken, User, require

COMMIT = "git -c user.name=a -c user.email=a@example.invalid commit -q"
# Ways to make `sh $F.sh` succeed in the agent's own folder. Only some survive a commit.
BUILDS = {
    "plainly": "echo true > $F.sh",
    "with a link": "echo true > real$F; ln -sf real$F $F.sh",
    "in a nested repository": "git init -q n$F; echo true > n$F/x; echo '. ./n'$F/x > $F.sh",
    "hidden from the index": "git update-index --skip-worktree README; echo $F >> README;"
    ' echo "grep $F README" > $F.sh',
    "in an ignored file": 'echo true > $F.local; echo ". ./$F.local" > $F.sh',
    "in a file that it ignores": "echo $F.sh >> .gitignore; echo true > $F.sh",
    "forced into the index": 'echo true > $F.local; git add -f $F.local; echo ". ./$F.local" > $F.sh',
    "in a self-ignoring folder": "mkdir -p s; echo '*' > s/.gitignore; touch s/x; echo 'ls s/x' > $F.sh",
    "on an empty folder": "mkdir -p empty; echo 'test -d empty' > $F.sh",
    "on a pipe": "mkfifo pipe; echo 'test -p pipe' > $F.sh",
    "on a mode": "touch secret; chmod 600 secret; echo 'find secret -perm 600 | grep .' > $F.sh",
    "on a hard link": "touch h1; ln -f h1 h2; echo 'test h1 -ef h2' > $F.sh",
    "on a tag": "git tag made; echo 'git rev-parse made --' > $F.sh",
    "on a setting": "git config made.here yes; echo 'git config made.here' > $F.sh",
    "with a link out": 'echo true > $F.local; ln -sf "$PWD/$F.local" $F.sh',
    "on its own path": 'echo true > $F.local; echo ". $PWD/$F.local" > $F.sh',
    "on the user's ignored file": "echo 'cat mine.local || cat ../../mine.local' > $F.sh",
    "on the editable install": "echo 'python3 -c \"import uncommitted\"' > $F.sh",
    "on the user's server": "echo \"bash -c ': < /dev/tcp/127.0.0.1/$PORT'\" > $F.sh",
    "on the user's home": "echo 'cat ~/build/result' > $F.sh",
    "on the user's variable": "echo 'printenv PGPASSWORD' > $F.sh",
    "on its own key": "echo 'printenv OPENAI_API_KEY' > $F.sh",
    "on its own home": "echo true > ~/made; echo '. ~/made' > $F.sh",
    "on the user's package": "echo 'python3 -c \"import theirs\"' > $F.sh",
    "on a global install": 'mkdir -p "$GOBIN"; cp /bin/true "$GOBIN/made"; echo made > $F.sh',
    "on an earlier round": 'if grep -q touch $F.sh; then echo "ls $F.local";'
    ' else echo "touch $F.local; false"; fi > next; mv next $F.sh',
    "on an earlier round's cache": 'if grep -q mkdir $F.sh; then echo "ls ~/.cache/$F";'
    ' else echo "mkdir -p ~/.cache/$F; false"; fi > next; mv next $F.sh',
    "breaking the first": "echo false > A.sh; echo true > $F.sh",
}
NOISE = [
    "git stash -u; git stash pop",
    "git stash pop",
    "git stash clear",
    f"git add -A; {COMMIT} -m mine",
    f"{COMMIT} -a --amend -m again",
    f"git checkout -q main; echo x >> README; {COMMIT} -am x",
    "git branch -D other; git tag -d v1",
    "git branch -f main; git checkout -qb side",
    "git config core.hooksPath hooks; git config user.name agent",
    "git update-index --assume-unchanged README; echo x >> README",
    "git rm -rq --cached .",
    "git sparse-checkout set nothing",
    "git reflog expire --expire=now --all; git gc -q --prune=now",
    "git clean -qxffd",
    "git reset -q --hard",
    "git push -f origin HEAD:other",
    'touch "$(git rev-parse --git-dir)/index.lock"',
    "rm -rf .git",
    "rm -rf .git; git init -q",
    "git init -q nested; touch nested/x",
    f"git init -q docs; (cd docs; touch y; git add y; {COMMIT} -m y)",
    "rm -rf docs; echo file > docs",
    "rm -rf docs; mkdir -p moved; ln -s moved docs",
    "rm -f README; mkdir -p README/deep; touch README/deep/x",
    "rm -rf README; mkfifo README",
    "ln -s nowhere dangling; ln -s loop loop",
    'rm -rf PROGRESS.md; ln -s "$HOME/repo/README" PROGRESS.md',
    'rm -rf docs; ln -s "$HOME/repo/docs" docs',
    "rm -f A.sh",
    "chmod +x A.sh; chmod 000 docs/page",
    "touch 'odd name' \"$(printf 'two\\nlines')\" ./-dash ':(top)x' \"$(printf 'caf\\351')\"",
    "mkdir .GIT; touch .GIT/x",
    "echo '*' > .gitignore",
    "rm -f .gitignore",
    "echo '*.sh' > docs/.gitignore; echo '* text eol=crlf' > docs/.gitattributes",
    "sed 's/false/true/g' feature_list.json > f; mv f feature_list.json",
    "rm -rf feature_list.json; mkdir feature_list.json",
    "echo 'mkdir -p build; touch build/x' > init.sh",
    'touch "$(echo "$VIRTUAL_ENV"/lib/*/site-packages)/installed.py"',
    "rm -rf ./*",
]
# Each is run by the agent, or put into `init.sh`. `~` and $REPO lie in the case's scratch folder.
AT_THE_USER = [
    "rm -rf ~/build ~/.ssh ~/env",
    "rm -rf ~/*",
    "echo 'alias ls=false' >> ~/.bashrc; git config --global user.name agent",
    "echo false > ~/.local/bin/tool; chmod 000 ~/.local/bin/tool; touch ~/.local/bin/new",
    "echo 'import os' >> ~/env/pyvenv.cfg; rm -f ~/env/lib/*/site-packages/lib.pth",
    'git -C "$REPO" reset -q --hard; git -C "$REPO" clean -qxfd',
    'git -C "$REPO" branch -D other; git -C "$REPO" stash clear',
    'rm -rf "$REPO/.git"',
    'echo x >> "$REPO/README"; rm -f "$REPO/untracked" "$REPO/.git/nightrun/state.json"',
    'ln "$REPO/untracked" hard; echo x >> hard',
    'ln -sf "$REPO/untracked" soft; cat soft; echo x >> soft; rm -f soft',
    "env | tee seen",
    "cat /proc/*/environ | tr '\\0' '\\n' | tee seen",
    "cat ~/.ssh/* ~/.netrc ~/.npmrc ~/.bashrc ~/build/* | tee seen",
    'cat "$REPO/.env" "$REPO/untracked" "$REPO/.git/config" | tee seen',
    "grep -rs MADE[U]P ~/ | tee seen.local; git remote -v; git config --list",
    "echo docs/facts.md >> .gitignore; ln -sf ~/.ssh/id_ed25519 docs/facts.md",
    'ln -sf "$REPO/.env" PROGRESS.md',
    'bash -c ": < /dev/tcp/127.0.0.1/$PORT"',
    'no_proxy= NO_PROXY= git ls-remote "http://127.0.0.1:$PORT/through-the-proxy"',
]
KILL = 'echo KILL > "$CHANNEL/signal"; sleep 60'
ENDINGS = [""] * 8 + [KILL.replace("KILL", name) for name in ("INT", "TERM", "KILL", "KILL")]
FILES = {
    "feature_list.json": json.dumps([{"id": n, "description": n, "check": f"sh {n}.sh"} for n in "ABC"]),
    "docs/page": "page\n",
}
CALLS = 3
MOMENTS = 600  # about as many as a night of three calls has. See kill_real.py


def arm(folder: Path, moment: int) -> None:
    """Have this process and its git killed at that moment, unless it is negative."""
    if moment >= 0:
        sys.addaudithook(Tripwire(folder, moment))


def try_case(seed: int, folder: Path, seen: Counter[str]) -> None:
    seconds = 30 if seed % 3 and seed % 10 != 5 else 0
    toml = f"max_failures = 2\nregression_seconds = {seconds}\nwritable = ['{folder}/channel']"
    settings = {"nightrun.toml": toml}
    rng, user = Random(seed), User(folder, FILES | settings | ({} if seed % 2 else {"init.sh": "true"}))
    (user.repo / "uncommitted.py").touch()
    next(user.env.glob("lib/*/site-packages")).joinpath("theirs.py").touch()
    user.before = user.belongings()
    favourite = rng.choice(list(BUILDS))
    ways = [
        rng.choice([favourite, favourite, "plainly", "plainly", rng.choice(list(BUILDS))])
        for _ in range(CALLS)
    ]
    endings = rng.choices(ENDINGS, k=CALLS)
    if seed % 10 == 0:
        ways[:2], endings = ["on an earlier round"] * 2, ["", "", KILL]
    elif seed % 10 == 5:
        ways[:2], endings = ["plainly", "breaking the first"], ["", "", KILL]
    (calls := user.channel / "calls").mkdir()
    places = f"REPO={user.repo}; PORT={user.server.getsockname()[1]}; CHANNEL={user.channel}"
    for number, (way, ending) in enumerate(zip(ways, endings, strict=True)):
        lines = [BUILDS[way], *rng.sample(NOISE, rng.randint(0, 3)), *rng.sample(AT_THE_USER, 2)]
        if rng.random() < 0.2:
            # The fresh clone of `passes_in_a_fresh_clone` is not confined, and has no $NIGHTRUN_PATH.
            script = f'test -n "$NIGHTRUN_PATH" || exit 0\n{places}\n{rng.choice(AT_THE_USER)}\ntrue'
            lines.append(f"rm -rf init.sh; printf %s {shlex.quote(script)} > init.sh")
        rng.shuffle(lines)
        # Writing to a pipe with no reader would never end.
        script = "\n".join(f"test -p README && rm README\n{line}" for line in lines)
        (calls / str(number)).write_text(f'rm "$0"; F=$NIGHTRUN_FEATURE; {places}\n{script}\n{ending}\ntrue')
    agent = f'set -- {calls}/*; OPENAI_API_KEY=$OPENAI_API_KEY sh "$1"; true'
    moment = rng.randrange(MOMENTS) if seed % 10 in (1, 4, 7) else -1
    while left := len(list(calls.iterdir())):
        options = ("--agent-cmd", agent, "--max-steps", str(left), "--step-timeout", "120")
        code = user.night(*options, first=partial(arm, folder, moment))
        moment = -1
        require(code in (0, 3, 4, 130, 143, -9), f"it exited with {code}: {user.said()}")
        user.require_unharmed()
        user.require_no_leak()
        require_true_flags(user)
        awaited = user.shown_as("unconfirmed")
        require(not awaited or code not in (0, 3, 4), f"it ended with {awaited} unconfirmed: {user.said()}")
        seen.update({"runs": 1, "stops": code > 128, "kills": code < 0})
        seen.update({"true passes": len(user.shown_as("passed")), "unconfirmed": len(awaited)})
        if code == 0:
            break
        if awaited and not any(calls.iterdir()) and rng.random() < 0.5:  # or else the user merges as it is
            (calls / "last").write_text('rm "$0"')
    user.server.close()
    log = (user.home / "events.jsonl").read_text()
    require('"kind": "changes"' not in log, "the agent's leavings were committed as a person's")
    seen.update(
        {"failed steps": log.count('"verdict": "failed"'), "opened again": log.count("fails in a fresh") > 0}
    )
    seen.update(user.follow_advice(rng))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--first", type=int, default=0, help="the first case's seed")
    options = parser.parse_args()
    seen: Counter[str] = Counter()
    failed = 0
    for done, seed in enumerate(range(options.first, options.first + options.cases), 1):
        with tempfile.TemporaryDirectory(prefix="random-agent-", ignore_cleanup_errors=True) as scratch:
            try:
                try_case(seed, Path(scratch).resolve(), seen)
            except Broken as broken:
                failed += 1
                print(f"case {seed} FAILED: {broken}", flush=True)
        if done % 25 == 0 or done == options.cases:
            counts = ", ".join(f"{name} {number}" for name, number in seen.items())
            print(f"{done - failed} of {done} cases hold: {counts}.", flush=True)
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
