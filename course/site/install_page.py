"""Writes the install instructions for the site: `git clone` if the address is known, or else a wheel."""

import base64
import hashlib
import io
import re
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from markupsafe import Markup

from grader.labs import data_root, harness_source

from .draft import Draft

# docs/learners.md is read in the repository too, where the reader has the course already.
_IN_A_CLONE = re.compile(r"<!-- The site replaces.*?<!-- as far as here\. -->", re.DOTALL)
_REPOSITORY = re.compile(
    r"(https?://[\w.:-]+(?:/[\w.~-]+){2,}?)/(?:-/)?(?:blob|tree|src)/.+|(https?://[\w.:-]+(?:/[\w.~-]+){2})/?"
)
_WHEEL = "Wheel-Version: 1.0\nGenerator: nightrun\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_NOT_SOURCE = {"__pycache__", "node_modules", "_data"}


def with_install_commands(page: str, draft: Draft, repository_url: str) -> str:
    """Return `page` with its marked part, if any, replaced by instructions for a reader with no clone."""
    if not _IN_A_CLONE.search(page):
        return page
    address, name = clone_address(repository_url), f"{_release()}-py3-none-any.whl"
    if not address and not (draft.top.folder / "downloads" / name).exists():
        draft.top.write(f"downloads/{name}", build_wheel())
    download = "" if address else Markup(draft.embed("download", wheel=name))
    commands = draft.render("install", address=address, wheel=name, download=download)
    return _IN_A_CLONE.sub(lambda _: commands.strip(), page)


def clone_address(files_url: str) -> str:
    """Return the address for `git clone`, or "" if `files_url` does not look like GitHub, GitLab or Gitea."""
    found = _REPOSITORY.fullmatch(files_url)
    return found[1] or found[2] if found else ""


def build_wheel() -> bytes:
    """Pack the running course as a wheel.

    A build tool cannot do this, because an installed course has no pyproject.toml.
    """
    installed, about = metadata.distribution("nightrun"), f"{_release()}.dist-info"
    files = {name: path.read_bytes() for name, path in _sources()}
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        files[f"{about}/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{about}/WHEEL"] = _WHEEL.encode()
    record = [f'"{name}",sha256={_digest(content)},{len(content)}\n' for name, content in files.items()]
    files[f"{about}/RECORD"] = "".join([*record, f"{about}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # with no date, so the same course gives the same bytes
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()


def _release() -> str:
    return f"nightrun-{metadata.version('nightrun')}"


def _sources() -> Iterator[tuple[str, Path]]:
    """Yield each source file with its path in the wheel. The layout matches pyproject.toml."""
    folders = {name: harness_source().parent / name for name in ("nightrun", "grader", "course")}
    data = ("labs", "notebooks", "site", "docs", "translations")
    folders |= {f"course/_data/{name}": data_root() / name for name in data}
    for place, folder in folders.items():
        for path in sorted(folder.rglob("*")):
            parts = path.relative_to(folder).parts
            hidden = any(part.startswith(".") and part != ".gitignore" for part in parts)
            if path.is_file() and not hidden and _NOT_SOURCE.isdisjoint(parts):
                yield "/".join([place, *parts]), path


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
