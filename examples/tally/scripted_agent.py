"""Act as a coding agent for tally, so that you can try a night with no API key.

nightrun starts this script once for each step, and names the assigned feature in NIGHTRUN_FEATURE.
The script uses no model. It writes code that was prepared in advance into tally.py. Its first attempt at
F03 is wrong on purpose, so that you can see what nightrun does when a check fails.
"""

import json
import os
import sys
from pathlib import Path

# The finished tally.py. Each line starts with the feature that adds it, or with spaces if it is always there.
FINISHED = '''\
    """Sum a CSV file of expenses, whose columns are date, category and amount."""

    import argparse
F01 import csv
F06 import html
F04 import json
F05 import sys
F01 from decimal import Decimal
F06
F06 PAGE = """<!doctype html>
F06 <input id="filter">
F06 <table><tbody>{rows}</tbody></table>
F06 <script>
F06 document.querySelector("#filter").oninput = (event) => {{
F06   for (const row of document.querySelectorAll("tbody tr"))
F06     row.hidden = !row.textContent.includes(event.target.value);
F06 }};
F06 </script>"""


    def main():
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("file")
F02     parser.add_argument("--month")
F03     parser.add_argument("--by-category", action="store_true")
F04     parser.add_argument("--json", action="store_true")
F06     parser.add_argument("--html", action="store_true")
F01     options = parser.parse_args()
F01     with open(options.file, newline="", encoding="utf-8") as file:
F01         rows = list(csv.DictReader(file))
F05     for number, row in enumerate(rows, start=2):
F05         try:
F05             Decimal(row["amount"])
F05         except ArithmeticError:
F05             sys.exit(f"line {number}: bad amount {row['amount']!r}")
F02     if options.month:
F02         rows = [row for row in rows if row["date"].startswith(options.month)]
F01     total = sum(Decimal(row["amount"]) for row in rows)
F03     if options.by_category:
F03         sums = {}
F03         for row in rows:
F03             sums[row["category"]] = sums.get(row["category"], 0) + Decimal(row["amount"])
F03         for category in sorted(sums, key=sums.get, reverse=True):
F03             print(f"{category} {sums[category]:.2f}")
F03         return
F04     if options.json:
F04         print(json.dumps({"total": f"{total:.2f}", "count": len(rows)}))
F04         return
F06     if options.html:
F06         cells = ("".join(f"<td>{html.escape(text)}</td>" for text in row.values()) for row in rows)
F06         print(PAGE.format(rows="".join(f"<tr>{each}</tr>" for each in cells)))
F06         return
F01     print(f"{total:.2f}")


    if __name__ == "__main__":
        main()
'''
RIGHT_ORDER = "key=sums.get, reverse=True)"
WRONG_ORDER = "key=sums.get)"


def source_with(features):
    """Return the text of tally.py with only these features in it."""
    lines = [line[4:] for line in FINISHED.splitlines() if line[:3].strip() in ("", *features)]
    return "\n".join(lines) + "\n"


def main():
    sys.stdin.read()  # This is the prompt, which a real agent would send to its model.
    assigned = os.environ["NIGHTRUN_FEATURE"]
    if f"\n{assigned} " not in FINISHED:
        print("BLOCKED: I am only a script, and I know only the features F01 to F06.")
        return
    features = json.loads(Path("feature_list.json").read_text(encoding="utf-8"))
    passing = [feature["id"] for feature in features if feature.get("passes")]
    source = source_with([*passing, assigned])
    program = Path("tally.py")
    if assigned == "F03" and WRONG_ORDER not in program.read_text(encoding="utf-8"):
        source = source.replace(RIGHT_ORDER, WRONG_ORDER)
    program.write_text(source, encoding="utf-8")
    print(f"I have built {assigned}.")


if __name__ == "__main__":
    main()
