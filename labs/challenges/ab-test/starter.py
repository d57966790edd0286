# ANSWER CELL: running it saves it into your lab.
"""Challenge: spend a fixed number of noisy runs on some changes, and say which of them help."""

from harness.study import Run, Study


def spend_runs(study: Study) -> None:
    """Make the runs of one study. `conclude` is then called with all of them.

        study.changes          the names of the proposed changes. The names are no clue
        study.tasks            the names of the tasks
        study.runs_left        how many runs you may still make. Asking for one more loses the check
        study.run(arm, task)   makes one run and returns it. An arm is "baseline" or one change
        study.runs             the runs so far, oldest first

    A `Run` has `arm`, `task`, `solved` (True or False, found by an auditor) and `tokens`. Runs are
    independent, and you may look at each result before you choose the next run. Studies have nothing in
    common, even if the names repeat. Any of these can hold in a study, and you are not told which do:

      - Tasks differ in how hard they are, and in how many tokens they take.
      - A change helps on some tasks and hurts on others. Similar tasks may stand together in the list.
      - The model slowly gets better or worse during the study, in tasks solved and in tokens. This is
        the same for every arm, and it follows the number of runs made so far.
      - About one run in five, of any arm, uses ten times the usual tokens.
      - Most of the changes, or all of them, do nothing.
    """
    raise NotImplementedError("Challenge ab-test exercise: write spend_runs")


def conclude(runs: list[Run]) -> dict[str, str]:
    """Return "better", "worse" or "cannot tell" for each change. One that you leave out is "cannot tell".

    `runs` is oldest first. In three of the checks somebody else made the runs, and `spend_runs` is not
    called. That person may have
      - made very few runs: as few as one run of each arm in the whole study;
      - run a change more often on some tasks than on others;
      - run one change later than the other arms, while the model drifted. The runs of that change then
        do not overlap in time with the baseline's runs, which come before them or on both sides.
    When somebody else made the runs, a change that helps on one task does not hurt on another.

    THE TRUTH. Imagine endless runs of a change and of the baseline, equally many on every task.
      - If the change solves a larger share, it is better, whatever it costs. If a smaller share, worse.
      - If it solves the same share, it is better with fewer tokens, and worse with more.
      - If both are the same, it is neither, and the only right answer is "cannot tell".
    A real difference is never small. In the share solved it is at least 20 points, as from 50% to 70%.
    In tokens it is at least 20%.

    THE SCORE. A batch has 40 to 120 studies. A claim is a "better" or a "worse", and a real effect is
    a change that truly is one of those. You win a batch if, over all of its studies,
      - your right claims cover at least 60% of the real effects, and
      - at most 10% of your claims are false.
    A check has one batch or two, and gives its points if you win them all. Another seed changes the
    luck, but brings no new kind of study. A check may compute for 3 seconds, so allow about 10 ms for
    a study.
    """
    raise NotImplementedError("Challenge ab-test exercise: write conclude")
