from harness.program import Program


def review(program: Program) -> list[str]:
    complaints = []
    result = program.run("Mary Ann 8\nEd 7\n\nFay 0\nmary ann 3\n")
    payments = sorted(line for line in result.out.lower().splitlines() if line.startswith("fay pays"))
    if result.status or sum(float(line.split()[-1]) for line in payments) != 6 or len(payments) < 2:
        complaints.append("The payments are wrong.")
    body = program.source.partition("def settle(")[2].partition("\ndef ")[0]
    if not body or any(word in body for word in ("print", "input", "sys.")):
        complaints.append("The structure is wrong.")
    return complaints
