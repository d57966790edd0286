from harness.core import types


def run_windows(ops, windows, steps):
    history = []
    opened = 0
    while opened < windows:
        history.clear()  # a new window knows nothing
        text = ops.open_window()
        opened += 1
        left = steps
        while left > 0:
            left -= 1
            fitted = ops.fit(text, history)
            text = fitted[0]
            history = fitted[1]
            prompt = ops.build_context(text, history)
            answer = ops.ask(prompt)
            done = ops.apply(answer)
            outcome = ops.verify(done)
            seen = ops.record(done, outcome)
            word = types.OPEN
            if outcome.verdict == types.Verdict.PASSED:
                word = types.DONE
            print("step", done.number, word)
            history.append("[step " + str(done.number) + "] " + done.feature + " " + word + "\n" + seen)
