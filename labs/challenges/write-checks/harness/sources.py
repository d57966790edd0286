"""The correct programs: one simple program, and changes after which it is still correct."""

Edits = dict[str, str]  # old text to new

# The words in capitals are placeholders for names, which the seed chooses.
PLAIN = """\
import re
import sys


def CENTS(amount):
    whole, _, part = amount.partition(".")
    return int(whole) * 100 + int(part.ljust(2, "0"))


def READ():
    paid, names = {}, {}
    for number, line in enumerate(sys.stdin.read().splitlines(), 1):
        if not line.strip():
            continue
        match = re.fullmatch(r"([^\\d\\s]\\S*(?: [^\\d\\s]\\S*)*) +(\\d+(?:\\.\\d\\d?)?)", line.strip())
        if not match:
            sys.exit(f"line {number}: expected a name and an amount")
        name = names.setdefault(match[1].lower(), match[1])
        paid[name] = paid.get(name, 0) + CENTS(match[2])
    return paid


def SHARES(total, count):
    share, extra = divmod(total, max(count, 1))
    return [share + (place < extra) for place in range(count)]


def BALANCES(paid):
    shares = SHARES(sum(paid.values()), len(paid))
    return {name: paid[name] - share for name, share in zip(paid, shares)}


def settle(paid):
    left = BALANCES(paid)
    debtors = [name for name in left if left[name] < 0]
    creditors = [name for name in left if left[name] > 0]
    payments = []
    for debtor in debtors:
        for creditor in creditors:
            amount = min(-left[debtor], left[creditor])
            if amount:
                payments.append((debtor, creditor, amount))
                left[debtor] += amount
                left[creditor] -= amount
    return payments


def SHOW(payments):
    for debtor, creditor, amount in payments:
        print(f"{debtor} pays {creditor} {amount // 100}.{amount % 100:02}")


def main():
    paid = READ()
    SHOW(settle(paid))


if __name__ == "__main__":
    main()
"""

NAMES = {
    "CENTS": ("to_cents", "parse_amount", "cents_of"),
    "READ": ("read_receipts", "load_receipts", "gather_receipts"),
    "SHARES": ("fair_shares", "split_evenly", "divide_up"),
    "BALANCES": ("net_balances", "who_is_ahead", "net_positions"),
    "SHOW": ("show_payments", "write_report", "list_payments"),
    "EXTRA": ("note_down", "keep_track", "size_of"),
}

# Places in the program that several changes use.
REFUSE = 'sys.exit(f"line {number}: expected a name and an amount")'
LINES = "enumerate(sys.stdin.read().splitlines(), 1)"
DIVIDE = "    share, extra = divmod"
START = "    payments = []\n"
FINISH = "    SHOW(settle(paid))"
IMPORT = "import sys\n"

# `settle` collects its payments in an object. Only `main` calls the method that prints.
LEDGER: Edits = {
    "def settle(paid):": "class Ledger:\n    def __init__(self):\n        self.payments = []\n\n"
    "    def record(self, payment):\n        self.payments.append(payment)\n\n"
    "    def announce(self):\n        SHOW(self.payments)\n\n\ndef settle(paid):",
    START: "    ledger = Ledger()\n",
    "                payments.append(": "                ledger.record(",
    "    return payments\n": "    return ledger\n",
    FINISH: "    settle(paid).announce()",
}

# Each program is correct, but behaves differently in a way that the request allows.
BEHAVIOURS: dict[str, Edits] = {
    "it pairs people in another order": {
        "in debtors:": "in debtors[::-1]:",
        "in creditors:": "in creditors[::-1]:",
    },
    "different people pay the cents that remain after dividing the total": {
        "(place < extra)": "(count - place <= extra)"
    },
    "it prints names in capitals": {"(), match[1])": "(), match[1].upper())"},
    "it also prints a heading, and a line when there is nothing to pay": {
        FINISH: '    print(f"Total for {len(paid)} people: {sum(paid.values()) / 100:.2f}")\n'
        '    if not settle(paid):\n        print("Nobody pays anything.")\n' + FINISH
    },
    "it also says what each person pays on average": {
        FINISH: '    print(f"Everybody pays about {sum(paid.values()) / max(len(paid), 1) / 100:.2f}")\n'
        + FINISH
    },
    "it reports a bad line in other words, on standard output, with status 2": {
        REFUSE: 'print(f"receipts:{number}: cannot read {line!r}")\n            sys.exit(2)'
    },
    "it treats a negative amount as a refund and refuses an empty input; the request mentions neither": {
        r" +(\d+": r" +(-?\d+",
        "CENTS(match[2])": 'CENTS(match[2].lstrip("-")) * (-1 if "-" in match[2] else 1)',
        "    return paid\n": '    return paid or sys.exit("There are no receipts.")\n',
    },
    "it splits a debt into more payments than necessary, which the request allows": {
        "    for debtor in debtors:": "    for turn, debtor in enumerate(debtors * 2):",
        "            if amount:": "            if turn < len(debtors) and len(creditors) > 1:\n"
        "                amount //= 2\n            if amount:",
    },
    "it ends with a line about the average, which names nobody on the trip": {
        FINISH: FINISH
        + '\n    print(f"Each one pays about {sum(paid.values()) / (len(paid) or 1) / 100:.2f}")'
    },
}

# Each program is correct, and behaves exactly like the simple program.
LAYOUTS: dict[str, Edits] = {
    "only a comment and a docstring mention printing": {
        "def settle(paid):\n": 'def settle(paid):\n    """Does not print() or use sys.stdout."""\n'
        "    # no input() here\n"
    },
    "`blueprint` and `inputs` are only variables": {
        "    left = BALANCES(paid)": "    inputs = dict(paid)\n"
        "    blueprint = BALANCES(inputs)\n    left = blueprint"
    },
    "`sys.maxsize` neither reads nor prints": {"left[creditor])": "left[creditor], sys.maxsize)"},
    "`settle` uses a class, but not its method that prints": LEDGER,
    "a function that calls itself breaks no rule": {
        DIVIDE: "    if count and total >= count:\n"
        "        return [total // count + cent for cent in SHARES(total % count, count)]\n" + DIVIDE
    },
}


def build(names: dict[str, str], *changes: Edits) -> str:
    source = PLAIN
    for edits in changes:
        for old, new in edits.items():
            if source.count(old) != 1:
                raise ValueError(f"{old!r} must occur once in the program.")
            source = source.replace(old, new)
    for placeholder, name in names.items():
        source = source.replace(placeholder, name)
    return source
