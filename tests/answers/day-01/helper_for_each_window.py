from harness.core.types import DONE, OPEN, Verdict


def take_step(ops, opening, transcript):
    step = ops.apply(ops.ask(ops.build_context(opening, transcript)))
    result = ops.verify(step)
    observation = ops.record(step, result)
    marker = DONE if result.verdict == Verdict.PASSED else OPEN
    return f"[step {step.number}] {step.feature} {marker}\n{observation}"


def run_one_window(ops, steps):
    opening, transcript = ops.open_window(), []
    for _ in range(steps):
        opening, transcript = ops.fit(opening, transcript)
        transcript = [*transcript, take_step(ops, opening, transcript)]


def run_windows(ops, windows, steps):
    for _ in range(windows):
        run_one_window(ops, steps)
