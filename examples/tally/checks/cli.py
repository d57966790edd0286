"""Run tally as a user would. The argument is the name of one check."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

EXPENSES = "checks/expenses.csv"


def tally(*arguments, status=0):
    done = subprocess.run([sys.executable, "tally.py", *arguments], capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"{done.stderr}expected exit code {status}, got {done.returncode}")
    return (done.stderr if status else done.stdout).strip()


def expect(wanted, got):
    if wanted != got:
        sys.exit(f"expected {wanted!r}, got {got!r}")


def on_rows(rows, status=0):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "expenses.csv")
        path.write_text(f"date,category,amount\n{rows}")
        return tally(str(path), status=status)


def total():
    expect("649.30", tally(EXPENSES))
    expect("0.30", on_rows("2026-03-01,a,0.10\n2026-03-02,b,0.20\n"))


def month():
    expect("612.10", tally(EXPENSES, "--month", "2026-01"))
    expect("0.00", tally(EXPENSES, "--month", "2025-01"))


def categories():
    expect("rent 600.00\n<b>gifts</b> 30.00\nfood 19.30", tally(EXPENSES, "--by-category"))


def as_json():
    expect(
        {"total": "37.20", "count": 2}, json.loads(tally(EXPENSES, "--json", "--month", "2026-02") or "{}")
    )


def bad_amount():
    expect("line 3: bad amount 'ten'", on_rows("2026-03-01,a,1.00\n2026-03-02,b,ten\n", status=1))


if __name__ == "__main__":
    {check.__name__: check for check in (total, month, categories, as_json, bad_amount)}[sys.argv[1]]()
