"""The example project with all six features: proof that its checks can be passed."""

import argparse
import csv
import html
import json
import sys
from collections import Counter
from decimal import Decimal, InvalidOperation

FILTER = "for (const r of document.querySelectorAll('tbody tr')) r.hidden = !r.textContent.includes(value)"

parser = argparse.ArgumentParser()
parser.add_argument("file")
parser.add_argument("--month", default="")
for flag in ("--by-category", "--json", "--html"):
    parser.add_argument(flag, action="store_true")
options = parser.parse_args()

rows, sums = [], Counter()
with open(options.file, newline="") as file:
    for number, row in enumerate(csv.DictReader(file), 2):
        try:
            amount = Decimal(row["amount"])
        except InvalidOperation:
            sys.exit(f"line {number}: bad amount {row['amount']!r}")
        if row["date"].startswith(options.month):
            rows.append(row)
            sums[row["category"]] += amount

if options.html:
    body = "".join("<tr>" + "".join(f"<td>{html.escape(v)}" for v in row.values()) for row in rows)
    print(f'<input id="filter" oninput="{FILTER}"><table><tbody>{body}</tbody></table>')
elif options.json:
    print(json.dumps({"total": f"{sums.total():.2f}", "count": len(rows)}))
elif options.by_category:
    print("\n".join(f"{name} {amount:.2f}" for name, amount in sums.most_common()))
else:
    print(f"{sums.total():.2f}")
