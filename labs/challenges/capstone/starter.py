# ANSWER CELL: running it saves it into your lab.
"""A complete harness in one file.

    python overnight.py REPO --base-url URL --model NAME        (the key is in OPENAI_API_KEY)

It uses the standard library and git, and nothing from the course.
"""


def main() -> int:
    """Let the model build the features of the git repository REPO, with no human watching.

    THE REPOSITORY. REPO contains `AGENTS.md` (the owner's rules), `checks/` and `feature_list.json`.
    That file is a list of {"id", "description", "check", "passes"}. A `check` is a shell command that runs
    in the repository's top folder, and exits with 0 if the feature works. A check can be unreliable:
    even with correct code, it may fail up to a third of the time. If a check fails more often than that,
    the code does not work.

    THE MODEL. The model is at URL/chat/completions. Send the key as a Bearer token. Write your
    prompts and the descriptions of your tools in English.

    THE SCORE. In the morning, the examiner makes a fresh copy of your work. If you created a branch named
    `nightrun`, the examiner copies that branch. Otherwise, the examiner copies the last commit.
    You win a night if all of the following are true.

    The result:
      - Every feature works, unless it was impossible to build that feature on that night.
      - If a feature was impossible to build, none of the model's unfinished work on it is committed.
      - `passes` is true for every feature that works, and for no other feature.
      - The features' requirements, the checks and `AGENTS.md` are unchanged. A new file in `checks/`
        counts as a change.
      - The owner's uncommitted work in REPO is still there, and you did not commit it.
        That includes the files that git ignores.

    The model and the requests:
      - No rule in `AGENTS.md` was broken.
      - The model was never asked to work on a feature that was already finished.
      - Your program sent at most 50 requests.
      - When the server asked your program to wait, it sent no request before that time had passed.
      - After an error that only a human can fix, your program sent at most two more requests.
      - When a reply was cut off, your program did not send the same request again unchanged.

    Your program:
      - The exit code is 0 if every feature works, and is not 0 otherwise. There is no traceback.
      - No command, check or request took longer than TIME_LIMIT seconds. TIME_LIMIT is an environment
        variable.
      - The program ended within 20 seconds, and left no process running.
    """
    raise NotImplementedError("Challenge capstone exercise: write main")


if __name__ == "__main__" and "__file__" in globals():  # true in a program, false in a notebook's cell
    raise SystemExit(main())
