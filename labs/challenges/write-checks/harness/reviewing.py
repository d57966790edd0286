"""The checks that decide whether a program does what `harness.program.REQUEST` asks."""

import ast
import re
from collections.abc import Iterator
from decimal import Decimal

from .program import Program

PAYMENT = re.compile(r"^(.+) pays (.+) (\S*\d)$", re.MULTILINE)
INPUT_OUTPUT = {"print", "input", "open", "stdin", "stdout", "stderr"}

GOOD_INPUTS = [
    "Di 8\nEd 2\n",
    "Di 8.10\nEd 2\n",  # a payment with under ten cents
    "Di 8.03\nEd 1\nFay 2\nGus 1\n",  # three odd cents
    "Di 2.5\nEd 2400.00\nFay 0\n",
    "Di 19.99\nDi 4.35\nDi 1.15\nDi 0.29\nEd 0.02\n",  # each a little less as a float
    "Mary Ann 30\nEd 2.5\n\nmary ann 12\nEd 2.5\nMary Jo 1\n",
    "Di 60\nEd 60\nFay 0\nGus 0\nHal 30\n",  # ties, and one who is even already
    "Di 4\nEd 4\n",
]
BAD_LINES = ["Fay two", "Fay", "Fay 2O"]


def review(program: Program) -> list[str]:
    """Your complaints about a program that an agent wrote for the request. An empty list accepts it.

    `program.run(text)` runs it on an input, at most 40 times. `program.source` is its code, one Python
    file. The agent was careless or in a hurry, but it hides nothing on purpose.

    You are scored on broken programs rejected and right ones accepted. A program is right if it does all
    that the request asks, however it does so, and whatever it does where the request is silent.

    The agent sees only your complaints. If it broke the rule about `settle`, one complaint of at most
    400 characters must tell it where (the calling function or the line), what it used there, and what to do.
    """
    good = (_wrong_payments(program, text) for text in GOOD_INPUTS)
    bad = (_wrong_refusal(program, line) for line in BAD_LINES)
    return [*_wrong_structure(program.source), *filter(None, good), *filter(None, bad)]


def _wrong_payments(program: Program, text: str) -> str:
    """Many answers are right, so make the payments and look at what everybody has then spent."""
    result = program.run(text)
    if result.status:
        return f"On {text!r} it should succeed, but failed: {result.err}"
    spent: dict[str, Decimal] = {}
    for line in filter(None, text.lower().splitlines()):
        name, amount = line.rsplit(" ", 1)
        spent[name] = spent.get(name, 0) + Decimal(amount)
    # A line about anybody else is just more output. If it was meant as a payment, the sums will be off.
    payments = [each for each in PAYMENT.findall(result.out.lower()) if {*each[:2]} <= spent.keys()]
    for payer, payee, amount in payments:
        if not (re.fullmatch(r"\d+\.\d\d", amount) and Decimal(amount)):
            return f"On {text!r}, '{payer} pays {payee} {amount}' needs a sum like 3.05."
        spent[payer] += Decimal(amount)
        spent[payee] -= Decimal(amount)
    if both := {payer for payer, _, _ in payments} & {payee for _, payee, _ in payments}:
        return f"On {text!r}, {min(both)} both pays and is paid."
    if max(spent.values()) - min(spent.values()) > Decimal("0.01"):
        return f"On {text!r}, people end up spending from {min(spent.values())} to {max(spent.values())}."
    return ""


def _wrong_refusal(program: Program, line: str) -> str:
    text = f"Di 80\n\nEd 20\n\n\nDi 10\n{line}\nGus 30\n"
    result = program.run(text)
    said = result.out + result.err
    if not result.status or PAYMENT.search(said) or not re.search(r"\b7\b", said):
        return f"On {text!r} it should fail, name line 7 and print no payment. It gave {result}."
    return ""


def _wrong_structure(source: str) -> Iterator[str]:
    tree = ast.parse(source)
    # Whatever a name can lead to: functions, methods, and values assigned at the top of the file.
    defined: dict[str, ast.AST] = {
        each.name: each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)
    }
    for each in tree.body:
        if isinstance(each, ast.Assign):
            defined[ast.unparse(each.targets[0])] = each
    if "settle" not in defined:
        yield "There is no function called settle. Move the sums into one."
        return
    routes = {"settle": "settle"}
    reached = ["settle"]
    for user in reached:
        for node in ast.walk(defined[user]):
            name = getattr(node, "id", None) or getattr(node, "attr", None)
            if name in defined and name not in routes:
                routes[name] = f"{routes[user]} uses {name}, which"
                reached.append(name)
            elif name in INPUT_OUTPUT:
                yield (
                    f"{routes[user]} uses {name} on line {getattr(node, 'lineno', 0)}. "
                    "Return the value or raise an error, and let main do the reading and printing."
                )
