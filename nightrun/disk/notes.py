"""The information that an opening takes from the work directory: rules, facts, progress notes and a map."""

from pathlib import Path

AGENTS_FILE = "AGENTS.md"
CHECKLIST_FILE = "feature_list.json"
FACTS_FILE = "docs/facts.md"
INIT_FILE = "init.sh"
NOTES_FILE = "PROGRESS.md"
NOTES_HEADING = "# Progress\n\n"
MAP_ENTRIES = 30


def read_optional(path: Path) -> str:
    """Return a file's text, or "" if there is no such file."""
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def read_notes(work: Path) -> list[str]:
    """Return the progress notes, one line each, oldest first."""
    return [line for line in read_optional(work / NOTES_FILE).split("\n") if line.startswith("- ")]


def append_note(work: Path, text: str) -> None:
    """Add one line to the notes. The harness never uses the notes to make a decision."""
    before = read_optional(work / NOTES_FILE)
    if not before:
        lead = NOTES_HEADING
    elif before.endswith("\n"):
        lead = ""
    else:
        lead = "\n"
    with (work / NOTES_FILE).open("a", encoding="utf-8", errors="replace") as file:
        file.write(f"{lead}- {' '.join(text.split())}\n")


def environment_map(work: Path) -> str:
    """Return one line that lists the files and folders at the top level of the work directory."""
    names = sorted(f"{path.name}/" if path.is_dir() else path.name for path in work.iterdir())
    names = [name for name in names if not name.startswith(".")]
    more = f" and {len(names) - MAP_ENTRIES} more" if len(names) > MAP_ENTRIES else ""
    return f"Files here: {', '.join(names[:MAP_ENTRIES])}{more}"
