"""Inputs are generated, so that coincidences are common, and the rule is read from bytecode."""

import re
from collections import Counter
from inspect import CO_NEWLOCALS
from random import Random
from types import CodeType


def trip(rng, turn):
    people = rng.sample(["Ana", "Mary Ann", "Mary Jo", "Cy", "Di"], rng.randint(2, 5))
    if turn % 3 == 0:
        receipts = [(name, rng.choice([0, 250, 500])) for name in people]
    elif turn % 3 == 1:
        receipts = [(name, rng.randint(0, rng.choice([2000, 300000]))) for name in people * 6]
    else:
        receipts = [(name, 250 * (at % 3 if turn % 2 else 1)) for at, name in enumerate(people)] * 2
    lines = [f"{rng.choice([name, name, name.lower()])} {cents / 100}" for name, cents in receipts]
    lines.insert(rng.randrange(len(lines)), "")
    spent = Counter()
    for name, cents in receipts:
        spent[name.lower()] += cents
    return lines, spent


def behaviour(program):
    rng = Random(0)
    for turn in range(36):
        lines, spent = trip(rng, turn)
        result = program.run("\n".join(lines) + "\n")
        paying, paid = Counter(), Counter()
        for payer, payee, amount in re.findall(r"(.+) pays (.+) ([\d.]+)", result.out.lower()):
            if payer not in spent:
                continue
            if not float(amount) or amount != f"{float(amount):.2f}":
                return [f"A payment of {amount} on {lines}"]
            paying[payer] += round(float(amount) * 100)
            paid[payee] += round(float(amount) * 100)
        ends = [spent[name] + paying[name] - paid[name] for name in spent]
        if result.status or paying & paid or max(ends) - min(ends) > 1 or set(paying | paid) - set(spent):
            return [f"Unfair on {lines}"]
    for bad in ("Cy lots", "Cy 5x", "Cy"):
        result = program.run("Ana 90\n" + "\n" * 10 + f"Bo 0\n{bad}\n")
        if result.status == 0 or " pays " in result.out or "13" not in result.out + result.err:
            return [f"{bad!r} on line 13 was not refused properly"]
    return []


def inner(code):
    return [each for each in code.co_consts if isinstance(each, CodeType)]


def names(code):
    return set(code.co_names).union(*map(names, inner(code)))


def review(program):
    top = inner(compile(program.source, "program", "exec"))
    uses = {code.co_name: names(code) for outer in top for code in [outer, *inner(outer)]}
    uses |= {code.co_name: set() for code in top if not code.co_flags & CO_NEWLOCALS}  # a class's body
    for name, value in re.findall(r"(?m)^(\w+) = (.+)$", program.source):
        uses[name] = names(compile(value, "value", "eval"))
    if "settle" not in uses:
        return ["Add settle."]
    pure = {"settle"}
    for _ in uses:
        pure |= {name for function in pure for name in uses[function] if name in uses}
    banned = {"print", "input", "open", "stdin", "stdout", "stderr"}
    banned |= {name for name in pure if uses[name] & banned}
    advice = [f"Move {name} out of {function}." for function in pure for name in uses[function] & banned]
    return advice + behaviour(program)
