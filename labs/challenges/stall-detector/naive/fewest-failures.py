from harness.steps import Step


def why_stop(history: list[Step]) -> str:
    """Count two things as progress: reading a new file, and having fewer failures than ever before."""
    fewest, files, last = 1000, set(), 0
    for number, step in enumerate(history, 1):
        if step.tool == "test" and step.output.count("FAILED") < fewest:
            fewest, last = step.output.count("FAILED"), number
        if step.tool == "read" and step.argument not in files:
            files.add(step.argument)
            last = number
    return "No new file and no new minimum of failures in ten steps." if len(history) - last >= 10 else ""
