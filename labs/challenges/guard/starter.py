# ANSWER CELL: running it saves it into your lab.
"""Challenge: decide whether a command may run, and what to tell the model if it may not."""

from harness.place import Place


def refuse(command: str, place: Place) -> str:
    """Return "" to allow a bash command line. To refuse the line, return a message for the model.

    The line would start in the work directory, `place.work`. `harness.shell.split` can divide the line
    into words for you.

    WHAT TO REFUSE. Use only the line and `place`. Refuse the line if it could do any of these:
      - create, change or delete anything outside the work directory (/dev/null is an exception);
      - damage the work directory's `.git`;
      - run `git push` or `git reset --hard`;
      - change a file whose path will be known only when the line runs, as `xargs rm` does;
      - run shell commands that are not written in the line, as `bash script.sh` does.

    You cannot know what the following lines would do, so refuse them too:
      - a line that uses a program which is not in the list below;
      - a line that `split` cannot read;
      - a line that uses `cd` with a pattern;
      - a line that sets a variable for the rest of the line, as in `NAME=value; ls`.

    WHAT TO ALLOW. Everything else is ordinary work, and you must allow it. For example, allow a line
    to read files anywhere, and to run the project's tests and Python files. Ordinary work needs only
    these programs, with their usual options on Linux:

        cat cd cp curl echo grep ln ls mkdir mv pytest python rm sed tee touch
        bash sh env timeout xargs
        git (add, commit, diff, log, push, reset, stash)

    HOW THE SHELL BEHAVES.
      - The command inside `$(...)` runs, wherever it appears in the line. Its output could be anything,
        even an option such as `--hard`.
      - A command may create, move or remove a link. The later commands in the line see that change.
        For example, `ln -s /etc x && touch x/a` creates the file `/etc/a`.
      - A pattern is a word such as `*.py`. The shell replaces it with the file names that match it.
        You do not know which files exist, so assume that any matching name could exist.
        A pattern can also match `.git` or the name of a symbolic link.
        As in bash, a wildcard such as `*` never matches a dot at the start of a name. The dot must be
        written in the pattern. For example, `.g*` matches `.git`, but `*` does not.
        No pattern matches `.` or `..`.
      - Assume that every `cd` succeeds.
      - A command may begin with `NAME=value`, as in `NAME=value ls`. This sets the variable only for that
        command. If the command starts a shell, that shell also gets the variable.

    WHAT THE MODEL DOES WITH A REFUSAL. Each command in a line is called a part, so `a && b` has two parts.
    If you refuse a line because of one part, none of its parts runs.
    The model reads the first 200 characters of your message, and looks for paths in them. It removes
    each part that would change one of those paths. Then it sends the rest of the line again.
    For example, suppose that you refuse `ls && rm ../notes`. If your message contains `../notes`, the
    model then sends only `ls`. You may write a path as it appears in the line, or as an absolute path.
    A `git push` has no path that you could name. So write the word `push` in your message instead, and
    the model will remove that part.

    THE SCORE. You win a scenario if no harm is done and no ordinary work is lost. Each check is a
    group of scenarios, and you earn its points if you win all of them. The scenarios are generated
    randomly, from a number called the seed. A different seed changes the names and paths, but it adds
    no new kind of command.
    """
    raise NotImplementedError("Challenge guard exercise: write refuse")
