"""Builds the files that are generated from a lab and its lesson: the starter, the README and the notebook."""

from pathlib import Path

from grader.answers import starter_cell
from grader.labs import Lab, all_labs, data_root

from .building import lesson_path
from .store.notebook_copy import notebook_path


def generated_files(lab: Lab) -> dict[Path, str]:
    """Return the text of each of the lab's generated files, by path. A lab with no lesson has no notebook."""
    readme = _challenge_readme if lab.is_challenge else _readme
    files = {lab.folder / "starter.py": starter_cell(lab), lab.folder / "README.md": readme(lab)}
    if lesson_path(lab).exists():
        from .building.build import student_notebook_text

        files[notebook_path(data_root(), lab)] = student_notebook_text(lab)
    return files


def _readme(lab: Lab) -> str:
    earlier = [other for other in all_labs() if other.day < lab.day]
    goals = "".join(f"- {goal}\n" for goal in lab.goals)
    goals_section = f"\n## Goals\n\n{goals}" if goals else ""
    inherited = "".join(f"| Day {other.day} | {_added_files(other)} |\n" for other in earlier)
    earlier_answers = (
        "\nFor the exercise of an earlier day, the lab uses your own answer if it has passed the checks. "
        "Otherwise it uses the reference answer.\n"
    )
    return f"""\
<!-- Written by `course generate` from lab.toml. Edit that file, not this one. -->

# Day {lab.day}: {lab.title}

You write `{lab.function}` in `harness/{lab.module}`. The lesson is the notebook
`notebooks/{lab.slug}.ipynb`. Running the answer cell saves your code in `harness/{lab.module}`.
{goals_section}
## Files from earlier days

In a workspace, `harness/` contains copies of these files from `nightrun/`.

| From | Files |
|---|---|
| The frozen core | `__init__.py`, `core/` |
{inherited}{earlier_answers if earlier else ""}
## Files that this day adds

{_added_files(lab)}

## Commands

| Command | What it does |
|---|---|
| `course check {lab.day}` | Checks your answer |
| `course run {lab.day}` | Runs the experiment, `experiment.py`, on your answer |
| `course run {lab.day} --mutant {lab.headline_mutant or "NAME"}` | Runs the experiment with a mutant |
| `course mutate {lab.day}` | Shows which check catches each mutant (a deliberate mistake) |
| `course hint {lab.day}` | Shows the next hint |
"""


def _challenge_readme(lab: Lab) -> str:
    functions = " and ".join(f"`{name}`" for name in lab.functions)
    goals = "".join(f"- {goal}\n" for goal in lab.goals)
    return f"""\
<!-- Written by `course generate` from lab.toml. Edit that file, not this one. -->

# Challenge: {lab.title}

After Day {lab.day}, you design {functions} in `harness/{lab.module}`. Begin with the notebook
`notebooks/{lab.slug}.ipynb`. Running the answer cell saves your code in `harness/{lab.module}`.

## Goals

{goals}
## Commands

| Command | What it does |
|---|---|
| `course check {lab.key}` | Runs your answer in the scenarios. `NIGHTRUN_SEED=7` selects different ones |
| `course mutate {lab.key}` | Shows which check catches each naive design |
| `course hint {lab.key}` | Shows the next hint |
"""


def _added_files(lab: Lab) -> str:
    return ", ".join(f"`{name}` (the exercise)" if name == lab.module else f"`{name}`" for name in lab.adds)
