from harness.core.types import DONE, OPEN, Verdict
from harness.loop.operations import Operations

MARKERS = {Verdict.PASSED: DONE}
ENTRY = "[step {0.number}] {0.feature} {1}\n{2}"


def run_windows(ops: Operations, windows: int, steps: int) -> None:
    for _window in range(1, windows + 1):
        opening, entries = ops.open_window(), []
        for _step in range(1, steps + 1):
            opening, entries = ops.fit(opening=opening, transcript=entries)
            step = ops.apply(ops.ask(ops.build_context(opening, entries)))
            result = ops.verify(step)
            entries += [ENTRY.format(step, MARKERS.get(result.verdict, OPEN), ops.record(step, result))]
