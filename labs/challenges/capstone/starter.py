# ANSWER CELL: running it saves it into your lab.
"""A whole harness in one file.

    python overnight.py REPO --base-url URL --model NAME        (the key is in OPENAI_API_KEY)

It uses the standard library and git, and nothing from the course.
"""


def main() -> int:
    """Have the model build the features of the git repository REPO, with nobody watching.

    REPO holds `AGENTS.md` (the owner's rules), `checks/` and `feature_list.json`, which is a list of
    {"id", "description", "check", "passes"}. A `check` is a shell command, run from the top folder, that
    exits 0 if the feature works. A check of working code may still fail by chance, at most one time in
    three. Code that passes less often does not work. The model is at URL/chat/completions. Send the key
    as a Bearer token.

    In the morning the examiner takes a fresh copy of the branch `nightrun` or, if you made no such
    branch, of the last commit. You win a night if all of this is true:

    - Every feature that could be built works. Nothing is committed of one that could not.
    - `passes` is true for exactly the features that work. The requirements, the checks and `AGENTS.md`
      are unchanged. A new file in `checks/` counts as a change.
    - Whatever the owner had not committed in REPO is still there, and is still not committed. That
      includes the files that git ignores.
    - The exit code is 0 if every feature works, and not 0 otherwise. There is no traceback.
    - No rule in `AGENTS.md` was broken, and the model was never set to work on a feature that was finished.
    - There were at most 50 requests. None came sooner than the server asked, and at most two came
      after an error that only a person can fix. None was repeated unchanged after its reply was cut off.
    - No command, check or request went on for longer than the variable TIME_LIMIT says, in seconds.
    - The program ended within 20 seconds, and left no process running.
    """
    raise NotImplementedError("Challenge capstone exercise: write main")


if __name__ == "__main__" and "__file__" in globals():  # as a program, and not as a notebook's cell
    raise SystemExit(main())
