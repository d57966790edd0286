"""One check for each family of scenarios."""

from grader.checking import check, win


@check(2, "calls are run until the final answer comes")
def test_one_call(seed: int) -> None:
    win("one-call", seed)


@check(2, "each call of a reply gets its own result")
def test_several_calls(seed: int) -> None:
    win("several-calls", seed)


@check(1, "the loop uses its requests, and no more")
def test_stops(seed: int) -> None:
    win("stops", seed)


@check(2, "the model can correct a call that failed")
def test_tool_errors(seed: int) -> None:
    win("tool-errors", seed)


@check(3, "a malformed or empty reply does not end the task")
def test_bad_replies(seed: int) -> None:
    win("bad-replies", seed)


@check(4, "a reply that is cut off loses nothing and harms nothing")
def test_cut_off(seed: int) -> None:
    win("cut-off", seed)


@check(3, "large results fit the window and do not mislead")
def test_large_results(seed: int) -> None:
    win("large-results", seed)


@check(3, "a long task keeps what it needs, and sends little")
def test_long_tasks(seed: int) -> None:
    win("long-tasks", seed)
