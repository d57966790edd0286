"""Stores the language of a workspace. A workspace that has never had one chosen is in English."""

from pathlib import Path

from grader.translation import ENGLISH, Translation, languages, load_translation
from grader.writing import write_atomically

from .files import WorkspaceError, read_if_present
from .progress import FOLDER


def _language_file(root: Path) -> Path:
    return root / FOLDER / "language"


def read_language(root: Path) -> Translation:
    """Return the translation for the workspace's language."""
    path = _language_file(root)
    language = (read_if_present(path) or b"").decode("utf-8-sig", errors="replace").strip() or ENGLISH
    if language not in languages():
        raise WorkspaceError(
            f"{path} names the language {language!r:.40}, which this version of the course does not have. "
            f"Run `course init` on the workspace, with --lang and one of: {', '.join(languages())}."
        )
    return load_translation(language)


def write_language(root: Path, translation: Translation) -> None:
    write_atomically(_language_file(root), f"{translation.language}\n".encode())
