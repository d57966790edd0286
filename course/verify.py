"""The rules that `course verify` checks. Each function yields the problems that it finds, with advice."""

import ast
import inspect
import shlex
import typing
from collections.abc import Callable, Iterator
from pathlib import Path

from grader.labs import Lab, all_challenges, data_root, every_lab
from grader.translation import ENGLISH, languages, translations_folder

from .building import lesson_path
from .doc_tables import pages_with_tables
from .frozen import current_hashes, hashes_file, recorded_hashes
from .generated import generated_files
from .git_rule import functions_without_work_directory, uses_of_git
from .store.files import read_if_present
from .workspace import Workspace

SOURCE = Path(__file__).resolve().parent.parent  # holds the packages, in a checkout and when installed
GIT_MODULE = "nightrun/core/git.py"
EACH_DAY = 3  # goals, hints and questions


def in_checkout() -> bool:
    """Return whether the course runs from a git clone, and not from an installed wheel."""
    return data_root().resolve() == SOURCE


def _advice(in_a_checkout: str) -> str:
    return in_a_checkout if in_checkout() else "Install the course again."


def frozen_core(source: Path, data: Path) -> Iterator[str]:
    """Report each file of the frozen core that does not match its recorded hash."""
    if not hashes_file(data).exists():
        yield f"labs/frozen.sha256 is missing. {_advice('Run `course generate --freeze`.')}"
        return
    now, recorded = current_hashes(source), recorded_hashes(data)
    for name in sorted(name for name in now | recorded if now.get(name) != recorded.get(name)):
        if name in recorded:
            what, undo = "has changed" if name in now else "is missing", f"Restore it: `git restore {name}`."
        else:
            what, undo = "is new", "Remove it."
        yield f"{name} {what}. {_advice(f'{undo} If you meant this, run `course generate --freeze`.')}"


def workspace_copies(workspace: Workspace) -> Iterator[str]:
    """Report each supplied file in the workspace that is missing or has been changed."""
    restore = f"course init {shlex.quote(str(workspace.root))}"
    for lab in every_lab():
        if not workspace.lab_folder(lab).exists():
            yield f"labs/{lab.slug} is missing. Restore it: `{restore}`."
            continue
        for path in workspace.changed_files(lab):
            what = "differs from the course's" if path.exists() else "is missing"
            yield f"{path.relative_to(workspace.root)} {what}. Restore it: `{restore}`."


def generated_drift(lab: Lab) -> Iterator[str]:
    """Report each of the lab's generated files that is missing or out of date."""
    advice = _advice(f"Run `course generate --day {lab.key}`.")
    for path, text in generated_files(lab).items():
        present = read_if_present(path)
        if present != text.encode():
            what = "is missing" if present is None else "does not match its source"
            yield f"{path.relative_to(data_root())} {what}. {advice}"


def outdated_tables(data: Path) -> Iterator[str]:
    """Report each page of the docs whose tables of options or settings do not match the code."""
    for path, text in pages_with_tables(data / "docs").items():
        if path.read_text(encoding="utf-8") != text:
            yield f"A table in docs/{path.name} does not match the code. {_advice('Run `course generate`.')}"


def outdated_translations() -> Iterator[str]:
    """Report each section of a translation that is missing, or whose English has changed."""
    from .translating import files, sources  # slow to import, and other commands use this module too

    english = sources.english_sources()
    for language in (code for code in languages() if code != ENGLISH):
        found = list(files.problems(translations_folder() / language, english))
        yield from found
        if found:
            yield _advice(f"Run `course translate {language}`, and then update those sections.")


def lab_completeness(lab: Lab) -> Iterator[str]:
    """Report each file, goal, hint or question that the lab must have and does not."""
    where = f"labs/{lab.slug}/lab.toml"
    if lab.is_challenge and not (lab.goals and lab.hours):
        yield f"{where} needs at least one goal, and an estimate in `hours`."
    counted = {"goals": lab.goals, "hints": lab.hints, "quiz questions": lab.quiz}
    for name, items in ({"hints": lab.hints} if lab.is_challenge else counted).items():
        if len(items) != EACH_DAY:
            yield f"{where} has {len(items)} {name}. Give it {EACH_DAY}."
    for number, question in enumerate(lab.quiz, start=1):
        options = question.options
        if len(options) < 2 or sum(option.correct for option in options) != 1:
            yield f"{where}: question {number} needs two options or more, and exactly one that is correct."
        if not all(option.why.strip() for option in options):
            yield f"{where}: question {number} has an option with no `why`. Explain each."
    if not lab.written_points and not lab.is_challenge:
        yield f"{where} gives the written answer no points. Set `written_points`."
    if lab.module not in lab.adds and not lab.is_challenge:
        yield f"{where}: `adds` does not include the exercise, {lab.module}. Add it."
    needed = [SOURCE / "nightrun" / name for name in lab.adds] + [lesson_path(lab)]
    needed += [lab.source / "scenarios.py" if lab.is_challenge else lab.folder / "experiment.py"]
    needed += [] if lab.checks else [lab.folder / "checks.py"]
    needed += [lab.folder / "naive" / f"{each.name}.py" for each in lab.designs] or [
        lab.folder / "mutants.py"
    ]
    for path in needed:
        if not path.exists():
            yield f"{lab.label} needs {path.relative_to(SOURCE)}, which does not exist."
    if lab.designs or (lab.folder / "mutants.py").exists():
        from grader.mutants import list_mutants

        names = [mutant.name for mutant in list_mutants(lab)]
        if lab.headline_mutant not in names:
            yield f"{where}: set `headline_mutant` to one of {', '.join(names)}."


def single_git_module(source: Path, data: Path) -> Iterator[str]:
    """Report each use of git outside the git module, and each function there that takes no folder."""
    folders = [source / "nightrun", source / "course", source / "grader", data / "labs"]
    # These answers are whole programs, which import nothing from the course.
    programs = [lab for lab in all_challenges(data / "labs") if lab.needs_processes]
    exempt = {path for lab in programs for path in (lab.source / lab.module, *lab.folder.glob("naive/*.py"))}
    for path in sorted({path for folder in folders for path in folder.rglob("*.py")} - exempt):
        name = path.relative_to(source).as_posix()
        try:
            tree = ast.parse(path.read_bytes())
        except (SyntaxError, ValueError) as error:
            yield f"{name} does not parse ({error}), so its use of git is unknown. Fix it."
            continue
        if name == GIT_MODULE:
            for line, function in functions_without_work_directory(tree):
                yield f"{name}:{line}: {function} must take `work: Path` first, with no default."
        else:
            for line, what in uses_of_git(tree):
                yield f"{name}:{line} {what}. Call {GIT_MODULE} instead."


def model_signature(model: Callable[..., object]) -> Iterator[str]:
    """Report a scripted model that takes anything more than one string."""
    signature = inspect.signature(model)
    parameters = list(signature.parameters.values())
    hints = typing.get_type_hints(model)
    if not (
        len(parameters) == 1
        and parameters[0].kind in (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
        and parameters[0].default is inspect.Parameter.empty
        and hints == {parameters[0].name: str, "return": str}
    ):
        yield (
            f"The scripted model's signature is {signature}. Make it `(context: str) -> str`: "
            "any other argument could tell the model which experiment it is in."
        )
