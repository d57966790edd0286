"""Changes that each add one bug to the simple program."""

from dataclasses import dataclass

from .program import EXAMPLE_OUTPUT
from .sources import DIVIDE, FINISH, IMPORT, LEDGER, LINES, REFUSE, START, Edits


@dataclass(frozen=True)
class Fault:
    check: str
    what: str
    witness: str  # an input that reveals the bug
    edits: Edits


FAULTS = [
    Fault(
        "basics",
        "it prints the example's answer, whatever the input is",
        "Di 8\nEd 2\n",
        {FINISH: f'    print({EXAMPLE_OUTPUT!r}, end="")'},
    ),
    Fault(
        "basics",
        "the payments go in the wrong direction",
        "Di 8\nEd 2\n",
        {"{debtor} pays {creditor}": "{creditor} pays {debtor}"},
    ),
    Fault(
        "basics",
        "it pays back only one person",
        "Di 8\nEd 7\nFay 0\n",
        {"in creditors:": "in creditors[:1]:"},
    ),
    Fault(
        "basics",
        "it exits with an error status after a correct answer",
        "Di 8\nEd 2\n",
        {FINISH: FINISH + "\n    sys.exit(1)"},
    ),
    Fault(
        "cents",
        "one person pays all the cents that remain after dividing the total",
        "Di 8.03\nEd 1\nFay 2\nGus 1\n",
        {"(place < extra)": "(extra if place == 0 else 0)"},
    ),
    Fault(
        "cents",
        "it distributes the remaining cents two at a time, so that the shares differ by two cents",
        "Di 8\nEd 0\nFay 0\n",
        {"(place < extra)": "min(2, max(extra - 2 * place, 0))"},
    ),
    Fault("cents", "it prints 3.05 as 3.5", "Di 8.10\nEd 2\n", {"% 100:02}": "% 100 or '00'}"}),
    Fault(
        "cents",
        "it prints 3.00 as 3.0",
        "Di 8\nEd 2\n",
        {"{amount // 100}.{amount % 100:02}": "{amount / 100}"},
    ),
    Fault(
        "cents",
        "it tells the wrong person to pay a negative amount",
        "Di 8\nEd 2\n",
        {"{debtor} pays {creditor} ": "{creditor} pays {debtor} -"},
    ),
    Fault("cents", "it reads 2.5 as 2.05", "Di 2.5\nEd 0.50\n", {'part.ljust(2, "0")': "part or 0"}),
    Fault(
        "cents",
        "it converts amounts to floats, and loses a cent from some of them",
        "Di 19.99\nDi 4.35\nDi 1.15\nDi 0.29\nEd 0.02\n",
        {
            '    whole, _, part = amount.partition(".")\n': "",
            'int(whole) * 100 + int(part.ljust(2, "0"))': "int(float(amount) * 100)",
        },
    ),
    Fault("cents", "it refuses an amount of 1000 or more", "Di 2400.00\nEd 2\n", {r" +(\d+": r" +(\d{1,3}"}),
    Fault(
        "receipts", "a second receipt replaces the first", "Di 8\nEd 2\nDi 4\n", {"paid.get(name, 0) + ": ""}
    ),
    Fault(
        "receipts",
        "it treats Di and di as two people",
        "Di 8\nEd 3\ndi 4\n",
        {"match[1].lower()": "match[1]"},
    ),
    Fault(
        "receipts",
        "it ignores a person who paid nothing",
        "Di 8\nEd 4\nFay 0\n",
        {"    return paid\n": "    return {name: amount for name, amount in paid.items() if amount}\n"},
    ),
    Fault("receipts", "it refuses a name of two words", "Mary Ann 8\nEd 2\n", {r"(?: [^\d\s]\S*)*": ""}),
    Fault(
        "receipts",
        "it treats Mary Ann and Mary Jo as one person",
        "Mary Ann 8\nMary Jo 2\nEd 2\n",
        {"match[1].lower()": "match[1].lower().split()[0]"},
    ),
    Fault("receipts", "it stops reading at a blank line", "Di 8\nEd 4\n\nFay 3\n", {"continue": "break"}),
    Fault(
        "coincidences",
        "it counts two equal receipts as one",
        "Di 4\nEd 2\nDi 4\n",
        {
            "paid, names = {}, {}": "paid, names, seen = {}, {}, set()",
            "if not line.strip():\n            continue\n": "if not line.strip() or line in seen:\n"
            "            continue\n        seen.add(line)\n",
        },
    ),
    Fault(
        "coincidences",
        "when two people should receive the same amount, it forgets one of them",
        "Di 6\nEd 6\nFay 0\n",
        {
            "[name for name in left if left[name] > 0]": "{left[name]: name "
            "for name in left if left[name] > 0}.values()"
        },
    ),
    Fault(
        "coincidences",
        "it crashes when nobody owes anything",
        "Di 4\nEd 4\n",
        {
            START: START + "    first = max(creditors, key=left.get)\n"
            "    creditors.sort(key=lambda name: name != first)\n"
        },
    ),
    Fault(
        "coincidences",
        "it prints a payment of 0.00 for someone who has already paid exactly their share",
        "Di 8\nEd 4\nFay 0\n",
        {
            "left[name] < 0": "left[name] <= 0",
            "    for debtor in debtors:\n": "    for debtor in debtors:\n"
            "        if creditors and not left[debtor]:\n"
            "            payments.append((debtor, creditors[0], 0))\n",
        },
    ),
    Fault(
        "coincidences",
        "when several people should receive money, one of them receives all of it and must pay the others",
        "Di 8\nEd 7\nFay 0\n",
        {
            START: START + "    for other in creditors[1:]:\n"
            "        payments.append((creditors[0], other, left[other]))\n"
            "        left[creditors[0]] += left[other]\n        left[other] = 0\n"
        },
    ),
    Fault(
        "bad-lines", "it skips a bad line without reporting it", "Di 8\nEd two\nFay 2\n", {REFUSE: "continue"}
    ),
    Fault(
        "bad-lines",
        "it reports a bad line, but exits with status 0",
        "Di 8\nEd two\n",
        {REFUSE: REFUSE.replace("sys.exit", "print") + "\n            sys.exit()"},
    ),
    Fault(
        "bad-lines", "its line numbers start at 0", "Di 8\nEd two\n", {"splitlines(), 1)": "splitlines())"}
    ),
    Fault(
        "bad-lines",
        "its line numbers do not count blank lines",
        "Di 8\n\nEd two\n",
        {LINES: "enumerate(filter(str.strip, sys.stdin), 1)"},
    ),
    Fault(
        "bad-lines",
        "it prints payments for the lines before a bad one",
        "Di 8\nEd 2\nFay two\n",
        {REFUSE: "SHOW(settle(paid))\n            " + REFUSE},
    ),
    Fault(
        "bad-lines",
        "it guesses that a line ends after its first amount",
        "Di 8\nEd 2O\n",
        {"re.fullmatch": "re.match"},
    ),
    Fault(
        "bad-lines",
        "it guesses that a name with no amount paid 0",
        "Di 8\nEd\n",
        {"        match = re": '        if line.isalpha():\n            line += " 0"\n        match = re'},
    ),
]


@dataclass(frozen=True)
class Breach:
    """A way to break the rule about `settle`. It does not change the output for a valid input."""

    function: str
    uses: str
    edits: Edits


BREACHES = [
    Breach(
        "settle",
        "print",
        {START: START + '    if sum(left.values()):\n        print("The books do not balance.")\n'},
    ),
    Breach(
        "BALANCES",
        "input",
        {
            "    shares = SH": "    if None in paid:\n"
            '        paid[input("Who paid? ")] = paid.pop(None)\n    shares = SH'
        },
    ),
    Breach(
        "BALANCES",
        "stdin",
        {
            "    shares = SH": "    if None in paid:\n"
            "        paid[sys.stdin.readline()] = paid.pop(None)\n    shares = SH"
        },
    ),
    Breach(
        "BALANCES",
        "open",
        {
            "    shares = SH": "    if None in paid:\n"  # never true, so no file is touched
            '        paid[open("owner.txt").read()] = paid.pop(None)\n    shares = SH'
        },
    ),
    Breach(
        "SHARES",
        "stderr",
        {DIVIDE: '    if total > 10**12:\n        sys.stderr.write("That is a lot.")\n' + DIVIDE},
    ),
    Breach(
        "SHARES",
        "stdout",
        {IMPORT: IMPORT + "from sys import stdout\n", DIVIDE: "    stdout.flush()\n" + DIVIDE},
    ),
    Breach(
        "record",
        "print",
        LEDGER
        | {
            "        self.payments.append": "        if payment[2] > 10**12:\n"
            '            print("That is a lot.")\n'
            "        self.payments.append"
        },
    ),
    Breach(
        "SHARES",
        "warn",
        {
            IMPORT: IMPORT + "from functools import partial\n\nwarn = partial(print, file=sys.stderr)\n",
            DIVIDE: '    if total > 10**12:\n        warn("That is a lot.")\n' + DIVIDE,
        },
    ),
    Breach(
        "EXTRA",
        "print",
        {
            "def settle(": 'def EXTRA(name):\n    if not name:\n        print("A name is empty.")\n'
            "    return name\n\n\ndef settle(",
            "for debtor in debtors:": "for debtor in map(EXTRA, debtors):",
        },
    ),
]

NO_SETTLE: Edits = {"def settle(": "def work_out(", "SHOW(settle(": "SHOW(work_out("}
