import re

from harness.steps import Step


def why_stop(history: list[Step]) -> str:
    """Stop when the same tests fail four times in a row, or when the model uses only known files."""
    results = [set(re.findall(r"FAILED (\w+)", step.output)) for step in history if step.tool == "test"]
    if len(results) >= 4 and all(result == results[-1] for result in results[-4:]):
        return "The same tests failed four times in a row."
    earlier = {step.argument for step in history[:-8]}
    if all(step.argument and step.argument in earlier for step in history[-8:]):
        return "Eight steps in a row used only files that the model already knew."
    return ""
