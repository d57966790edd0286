"""How many of a mutation tool's changes to the seven references the days' checks notice.

    python -m venv /tmp/mutmut && /tmp/mutmut/bin/pip install mutmut==3.10.0
    python benchmarks/mutation.py --python /tmp/mutmut/bin/python [--day N]...

mutmut only writes the mutants, in its own environment. Each is then checked as a learner's answer would be.
Exits 1 if one gets full marks and `survivors.toml` gives no reason for it, or a reason there is unused.
"""

import argparse
import difflib
import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from grader.answers import reference_cell
from grader.checks import run_checks
from grader.labs import Lab, all_labs
from grader.running.runner import Runner

PATIENCE = 300  # seconds; a busy machine must not pass for a mutant that was caught
WRITE_MUTANTS = """
import json, sys
from mutmut.mutation.file_mutation import create_mutations
module, mutations, *_ = create_mutations("answer.py", sys.stdin.read())
json.dump([module.deep_replace(m.original_node, m.mutated_node).code for m in mutations], sys.stdout)
"""


def mutants_of(source: str, python: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "src").mkdir()  # mutmut will not start where it sees no project
        command = [python, "-c", WRITE_MUTANTS]
        written = subprocess.run(
            command, input=source, stdout=subprocess.PIPE, text=True, cwd=folder, check=True
        )
    return [mutant for mutant in dict.fromkeys(json.loads(written.stdout)) if mutant != source]


def changed_line(source: str, mutant: str) -> str:
    lines = difflib.ndiff(source.splitlines(), mutant.splitlines())
    return " ".join(line[2:].strip() for line in lines if line.startswith("+ "))


def unexplained(lab: Lab, python: str, runner: Runner, reasons: dict[str, list[str]]) -> int:
    source = reference_cell(lab)
    if not run_checks(lab, source, timeout=PATIENCE, runner=runner).passed:
        sys.exit(f"The Day {lab.day} reference fails its own checks.")
    mutants = mutants_of(source, python)
    alive = [each for each in mutants if run_checks(lab, each, timeout=PATIENCE, runner=runner).passed]
    survivors = {changed_line(source, each) for each in alive}
    explained = {line for lines in reasons.values() for line in lines}
    print(f"Day {lab.day}: {len(mutants)} mutants, {len(alive)} survive", flush=True)
    for line in sorted(survivors ^ explained):
        print(f"  {'no reason for' if line in survivors else 'no longer survives'}: {line}", flush=True)
    return len(survivors ^ explained)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", required=True, help="an interpreter that has mutmut")
    parser.add_argument("--day", type=int, action="append")
    options = parser.parse_args()
    reasons = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text(encoding="utf-8"))
    labs = [lab for lab in all_labs() if lab.day in (options.day or range(1, 8))]
    with Runner() as runner:
        faults = [unexplained(lab, options.python, runner, reasons.get(lab.slug, {})) for lab in labs]
    return int(any(faults))


if __name__ == "__main__":
    sys.exit(main())
