import re
from random import Random

from harness.program import Program


def review(program: Program) -> list[str]:
    rng = Random(1)
    for _ in range(30):
        spent = {name: rng.randint(1, 9999) for name in ("di", "ed", "fay", "gus")}
        text = "".join(f"{name} {cents / 100:.2f}\n" for name, cents in spent.items())
        result = program.run(text)
        for payer, payee, amount in re.findall(r"(\w+) pays (\w+) ([\d.]+)", result.out.lower()):
            spent[payer] = spent.get(payer, 0) + round(float(amount) * 100)
            spent[payee] = spent.get(payee, 0) - round(float(amount) * 100)
        if result.status or max(spent.values()) - min(spent.values()) > 1:
            return [f"The payments for {text!r} are not fair."]
    return []
