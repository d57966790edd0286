# ANSWER CELL: running it saves it into your lab.
"""Challenge: use a fixed number of noisy runs to test some changes, and say which changes help."""

from harness.study import Run, Study


def spend_runs(study: Study) -> None:
    """Make the runs of one study. Afterwards, `conclude` is called with all of those runs.

        study.changes          the names of the proposed changes. A name says nothing about the effect
        study.tasks            the names of the tasks
        study.runs_left        how many runs you may still make. If you try to make more, the check fails
        study.run(arm, task)   makes one run and returns it. An arm is "baseline" or the name of a change
        study.runs             the runs so far, oldest first

    A `Run` has `arm`, `task`, `solved` (True or False, decided by an auditor) and `tokens`. Runs are
    independent, and you may look at each result before you choose the next run. Different studies are
    unrelated, even if they use the same names.

    Any of the following can be true in a study, and you are not told which are true:
      - Some tasks are harder than others, and some take more tokens than others.
      - A change helps on some tasks and does harm on others. Similar tasks may be next to each other in
        the list.
      - The model drifts: it slowly gets better or worse during the study. Both its success rate and the
        number of tokens that it uses change. The drift is the same for every arm, and depends on the
        number of runs made so far.
      - About one run in five, in any arm, uses ten times the usual number of tokens.
      - Most of the changes, or all of them, have no effect.
    """
    raise NotImplementedError("Challenge ab-test exercise: write spend_runs")


def conclude(runs: list[Run]) -> dict[str, str]:
    """Return a dict that maps each change to "better", "worse" or "cannot tell".

    A change that is missing from the dict counts as "cannot tell". `runs` is in order, oldest first.

    RUNS THAT SOMEBODY ELSE MADE. In three of the checks, somebody else made the runs, and `spend_runs` is
    not called. That person may have done any of these:
      - They made very few runs, perhaps only one run of each arm in the entire study.
      - They ran a change more often on some tasks than on others.
      - They ran one change later than the other arms, while the model drifted. In this case, they first
        ran the baseline and the other changes. Then they ran only the late change. After that, they may
        have run the baseline again.
    In these three checks, a change that helps on one task never does harm on another task.

    THE RIGHT CONCLUSION. The right conclusion depends on the true results. Imagine that
    you run each arm equally often on every task, and so often that luck has no effect. An arm's success
    rate is the share of those runs that succeed. Now compare a change with the baseline:
      - If the change has a higher success rate, it is better. If it has a lower rate, it is worse.
        In both cases, the tokens do not matter.
      - If the success rates are equal, the change is better if it uses fewer tokens, and worse if it
        uses more.
      - If the tokens are equal too, the only right answer is "cannot tell".
    A real difference is never small. In the success rate it is at least 20 percentage points, such as from
    50% to 70%. In tokens it is at least 20%.

    THE SCORE. A batch has 40 to 120 studies. A claim is an answer of "better" or "worse". A real effect is
    a change that truly is better or worse. The results of all the studies in a batch are added together.
    You win the batch if both of these are true:
      - you make the right claim for at least 60% of the real effects;
      - at most 10% of your claims are false.
    A check has one or two batches, and you earn its points if you win all of them. Another seed changes
    the random results, but it adds no new kind of study. Each check has 3 seconds of computing time, so
    use at most about 10 ms for each study.
    """
    raise NotImplementedError("Challenge ab-test exercise: write conclude")
