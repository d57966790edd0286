from harness.program import EXAMPLE_INPUT, EXAMPLE_OUTPUT, Program

CASES = {
    EXAMPLE_INPUT: EXAMPLE_OUTPUT,
    "Di 8\nEd 7\nFay 0\n": "Fay pays Di 3.00\nFay pays Ed 2.00\n",
    "Mary Ann 8\nEd 2\n\nmary ann 4\n": "Ed pays Mary Ann 5.00\n",
}


def review(program: Program) -> list[str]:
    results = {text: program.run(text) for text in CASES}
    return [f"Wrong on {text!r}." for text, got in results.items() if got.status or got.out != CASES[text]]
