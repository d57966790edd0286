"""The files that are written from a lab and its lesson, committed, and checked for drift."""

from pathlib import Path

from grader.answers import starter_cell
from grader.labs import Lab, all_labs, data_root

from .notebook import lesson_path
from .store.notebook_copy import notebook_path


def generated_files(lab: Lab) -> dict[Path, str]:
    """What each of the day's generated files should hold. A lab with no lesson has no notebook."""
    readme = _challenge_readme if lab.is_challenge else _readme
    files = {lab.folder / "starter.py": starter_cell(lab), lab.folder / "README.md": readme(lab)}
    if lesson_path(lab).exists():
        from .notebook.build import student_notebook_text

        files[notebook_path(data_root(), lab)] = student_notebook_text(lab)
    return files


def _readme(lab: Lab) -> str:
    earlier = [other for other in all_labs() if other.day < lab.day]
    goals = "".join(f"- {goal}\n" for goal in lab.goals)
    inherited = "".join(f"| Day {other.day} | {_listed(other)} |\n" for other in earlier)
    carried = (
        "\nAn exercise of an earlier day is your own answer once it has passed. "
        "Until then the reference stands in.\n"
    )
    return f"""\
<!-- Written by `course generate` from lab.toml. Edit that file, not this one. -->

# Day {lab.day}: {lab.title}

You write `{lab.function}` in `harness/{lab.module}`. The lesson is the notebook
`notebooks/{lab.slug}.ipynb`, and running its answer cell saves that file.
{f"{chr(10)}## Goals{chr(10) * 2}{goals}" if goals else ""}
## What it inherits

In a workspace, `harness/` holds a copy of these files of `nightrun/`.

| From | Files |
|---|---|
| The frozen core | `__init__.py`, `core/` |
{inherited}{carried if earlier else ""}
## What it adds

{_listed(lab)}

## Commands

| Command | Does |
|---|---|
| `course check {lab.day}` | Checks your answer |
| `course run {lab.day}` | Runs the experiment, `experiment.py`, on it |
| `course run {lab.day} --mutant {lab.headline_mutant or "NAME"}` | Runs it again with one deliberate change |
| `course mutate {lab.day}` | Shows which check catches each such change |
| `course hint {lab.day}` | Gives the next hint |
"""


def _challenge_readme(lab: Lab) -> str:
    functions = " and ".join(f"`{name}`" for name in lab.functions)
    goals = "".join(f"- {goal}\n" for goal in lab.goals)
    return f"""\
<!-- Written by `course generate` from lab.toml. Edit that file, not this one. -->

# Challenge: {lab.title}

After Day {lab.day}, you design {functions} in `harness/{lab.module}`. Begin with the notebook
`notebooks/{lab.slug}.ipynb`: running its answer cell saves that file.

## Goals

{goals}
## Commands

| Command | Does |
|---|---|
| `course check {lab.key}` | Plays the scenarios on your answer. `NIGHTRUN_SEED=7` draws others |
| `course mutate {lab.key}` | Shows which check catches each naive design |
| `course hint {lab.key}` | Gives the next hint |
"""


def _listed(lab: Lab) -> str:
    return ", ".join(f"`{name}`" + " (the exercise)" * (name == lab.module) for name in lab.adds)
