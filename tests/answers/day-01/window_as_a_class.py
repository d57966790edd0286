from dataclasses import dataclass, field

from harness.core.types import DONE, OPEN, Verdict


@dataclass
class Window:
    opening: str
    transcript: list[str] = field(default_factory=list)

    def advance(self, ops):
        self.opening, self.transcript = ops.fit(self.opening, self.transcript)
        reply = ops.ask(ops.build_context(self.opening, self.transcript))
        step = ops.apply(reply)
        result = ops.verify(step)
        match result.verdict:
            case Verdict.PASSED:
                heading = f"[step {step.number}] {step.feature} {DONE}"
            case _:
                heading = f"[step {step.number}] {step.feature} {OPEN}"
        self.transcript.append("\n".join([heading, ops.record(step, result)]))


def run_windows(ops, windows, steps):
    for _ in range(windows):
        window = Window(ops.open_window())
        for _ in range(steps):
            window.advance(ops)
