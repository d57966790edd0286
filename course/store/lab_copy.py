"""Keeps a workspace's copy of a lab up to date with the course's files."""

from collections.abc import Container, Mapping
from pathlib import Path, PurePosixPath

from grader.assembly import lab_files
from grader.labs import Lab
from grader.writing import write_atomically

from .files import back_up, fingerprint, read_if_present

FILES_TO_READ = ("README.md", "experiment.py")


def lab_folder(root: Path, lab: Lab) -> Path:
    return root / "labs" / lab.slug


def module_name(lab: Lab) -> str:
    """Return the path of the lab's answer file, relative to a lab folder."""
    return f"harness/{lab.module}"


def answer_path(root: Path, lab: Lab) -> Path:
    return lab_folder(root, lab) / module_name(lab)


def supplied_files(lab: Lab, answers: Mapping[int, str]) -> dict[str, bytes]:
    """Return every file that the course puts in the lab's folder, except the lab's own answer file."""
    files = {f"harness/{name}": data for name, data in lab_files(lab, answers).items()}
    del files[module_name(lab)]
    for name in FILES_TO_READ:
        if (data := read_if_present(lab.folder / name)) is not None:
            files[name] = data
    return files


def sync_files(
    root: Path, lab: Lab, wanted: Mapping[str, bytes], written: Mapping[str, str]
) -> tuple[dict[str, str], list[str]]:
    """Write the `wanted` files into the lab's folder. Return the updated `written`, and the notices.

    `written` has the fingerprint of each file as the course last wrote it. If a file has changed since then,
    the learner edited it, so it is backed up first.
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
            notices.append(f"Restored {shown}, which had been changed. The changed file is kept as {backup}.")
        write_atomically(path, data)
    return dict(written) | {name: fingerprint(data) for name, data in wanted.items()}, notices


def remove_obsolete_files(
    root: Path, lab: Lab, supplied: Container[str], written: Mapping[str, str]
) -> dict[str, str]:
    """Remove the files in `written` that are no longer `supplied`, and return the remaining entries."""
    current = {name: was for name, was in written.items() if name in supplied or name == module_name(lab)}
    _delete_unchanged(root, lab, {name: was for name, was in written.items() if name not in current})
    return current


def _delete_unchanged(root: Path, lab: Lab, obsolete: Mapping[str, str]) -> None:
    """Delete each obsolete file, unless the learner has changed it."""
    for name, original_fingerprint in obsolete.items():
        relative = PurePosixPath(name)
        if relative.is_absolute() or ".." in relative.parts:
            continue
        path = lab_folder(root, lab) / relative
        present = read_if_present(path)
        if present is not None and fingerprint(present) == original_fingerprint:
            path.unlink()
