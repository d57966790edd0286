"""The checks that decide whether a program does what `harness.program.REQUEST` requires."""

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
    "Di 8.03\nEd 1\nFay 2\nGus 1\n",  # three cents remain after dividing the total
    "Di 2.5\nEd 2400.00\nFay 0\n",
    "Di 19.99\nDi 4.35\nDi 1.15\nDi 0.29\nEd 0.02\n",  # as a float, each amount is slightly too small
    "Mary Ann 30\nEd 2.5\n\nmary ann 12\nEd 2.5\nMary Jo 1\n",
    "Di 60\nEd 60\nFay 0\nGus 0\nHal 30\n",  # equal amounts, and one person who owes nothing
    "Di 4\nEd 4\n",
]
BAD_LINES = ["Fay two", "Fay", "Fay 2O"]


def review(program: Program) -> list[str]:
    """Return your complaints about a program that an agent wrote for the request.

    To accept the program, return an empty list.

    `program.run(text)` runs the program with `text` as its input. You may call it at most 40 times.
    `program.source` is the program's code, which is one Python file. The agent was careless or in a
    hurry, but it hides nothing on purpose.

    You are scored on rejecting broken programs and on accepting correct programs. A program is correct
    if it does everything that the request requires. The program may use any method. If the request
    does not mention a case, the program may do anything in that case.

    The agent sees only your complaints. If the program breaks the rule about `settle`, then one
    complaint, in English and of at most 400 characters, must tell the agent all of these:
      - where the rule is broken: the name of the function that reads or prints, or the line number;
      - which forbidden thing the code uses there;
      - what to do about it.
    """
    good = (_wrong_payments(program, text) for text in GOOD_INPUTS)
    bad = (_wrong_refusal(program, line) for line in BAD_LINES)
    return [*_wrong_structure(program.source), *filter(None, good), *filter(None, bad)]


def _wrong_payments(program: Program, text: str) -> str:
    """Apply the printed payments, and return a complaint if the result is unfair.

    Many different outputs are correct, so this does not compare the output with an expected text.
    """
    result = program.run(text)
    if result.status:
        return f"On {text!r} it should succeed, but failed: {result.err}"
    spent: dict[str, Decimal] = {}
    for line in filter(None, text.lower().splitlines()):
        name, amount = line.rsplit(" ", 1)
        spent[name] = spent.get(name, 0) + Decimal(amount)
    # Ignore a line about anybody else. If that line was meant as a payment, the totals will be wrong.
    payments = [each for each in PAYMENT.findall(result.out.lower()) if {*each[:2]} <= spent.keys()]
    for payer, payee, amount in payments:
        if not (re.fullmatch(r"\d+\.\d\d", amount) and Decimal(amount)):
            return f"On {text!r}, '{payer} pays {payee} {amount}' needs an amount like 3.05."
        spent[payer] += Decimal(amount)
        spent[payee] -= Decimal(amount)
    if both := {payer for payer, _, _ in payments} & {payee for _, payee, _ in payments}:
        return f"On {text!r}, {min(both)} both pays and is paid."
    if max(spent.values()) - min(spent.values()) > Decimal("0.01"):
        return f"On {text!r}, people end up spending from {min(spent.values())} to {max(spent.values())}."
    return ""


def _wrong_refusal(program: Program, line: str) -> str:
    """Return a complaint unless the program refuses this bad line as the request says."""
    text = f"Di 80\n\nEd 20\n\n\nDi 10\n{line}\nGus 30\n"
    result = program.run(text)
    said = result.out + result.err
    if not result.status or PAYMENT.search(said) or not re.search(r"\b7\b", said):
        return f"On {text!r} it should fail, name line 7 and print no payment. It gave {result}."
    return ""


def _wrong_structure(source: str) -> Iterator[str]:
    """Yield a complaint for each place where `settle`, or code that it uses, reads or prints."""
    tree = ast.parse(source)
    # Everything that a name can refer to: functions, methods, and values assigned at the top of the file.
    defined: dict[str, ast.AST] = {
        each.name: each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)
    }
    for each in tree.body:
        if isinstance(each, ast.Assign):
            defined[ast.unparse(each.targets[0])] = each
    if "settle" not in defined:
        yield "There is no function called settle. Move the calculation into such a function."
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
