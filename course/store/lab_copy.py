"""Keeping a workspace's copy of a lab in step with the course's files."""

from collections.abc import Container, Mapping
from pathlib import Path, PurePosixPath

from grader.assembly import lab_files
from grader.labs import Lab
from grader.writing import write_atomically

from .files import back_up, fingerprint, read_if_present

READING = ("README.md", "experiment.py")


def lab_folder(root: Path, lab: Lab) -> Path:
    return root / "labs" / lab.slug


def module_name(lab: Lab) -> str:
    """Where a day's answer lies, relative to any lab's folder that has it."""
    return f"harness/{lab.module}"


def answer_path(root: Path, lab: Lab) -> Path:
    return lab_folder(root, lab) / module_name(lab)


def supplied_files(lab: Lab, answers: Mapping[int, str]) -> dict[str, bytes]:
    """Every file that the course puts in the lab's folder, but for the day's own answer."""
    files = {f"harness/{name}": data for name, data in lab_files(lab, answers).items()}
    del files[module_name(lab)]
    for name in READING:
        if (data := read_if_present(lab.folder / name)) is not None:
            files[name] = data
    return files


def sync_files(
    root: Path, lab: Lab, wanted: Mapping[str, bytes], written: Mapping[str, str]
) -> tuple[dict[str, str], list[str]]:
    """Make the lab's folder hold `wanted`, and return the new `written` with what to tell the learner.

    `written` has the fingerprint of each file as the course last wrote it. A file that has changed
    since then is the learner's work, and is backed up first.
    """
    notices = []
    for name, data in wanted.items():
        path = lab_folder(root, lab) / name
        present = read_if_present(path)
        if present == data:
            continue
        shown = path.relative_to(root).as_posix()
        if present is not None and fingerprint(present) != written.get(name):
            backup = back_up(root, lab.slug, path.name, present)
            notices.append(f"Restored {shown}, which had been changed. The changed file is {backup}.")
        write_atomically(path, data)
    return dict(written) | {name: fingerprint(data) for name, data in wanted.items()}, notices


def remove_retired_from(
    root: Path, lab: Lab, supplied: Container[str], written: Mapping[str, str]
) -> dict[str, str]:
    """Take out what was `written` and is no longer `supplied`, and return the rest of `written`."""
    current = {name: was for name, was in written.items() if name in supplied or name == module_name(lab)}
    remove_retired(root, lab, {name: was for name, was in written.items() if name not in current})
    return current


def remove_retired(root: Path, lab: Lab, retired: Mapping[str, str]) -> None:
    """Delete the files that the course no longer supplies, unless the learner has changed them."""
    for name, began_as in retired.items():
        relative = PurePosixPath(name)
        if relative.is_absolute() or ".." in relative.parts:
            continue
        path = lab_folder(root, lab) / relative
        present = read_if_present(path)
        if present is not None and fingerprint(present) == began_as:
            path.unlink()
