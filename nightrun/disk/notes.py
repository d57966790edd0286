"""What the work directory says about itself: rules, facts, progress notes and a map."""

from pathlib import Path

AGENTS_FILE = "AGENTS.md"
CHECKLIST_FILE = "feature_list.json"
FACTS_FILE = "docs/facts.md"
INIT_FILE = "init.sh"
NOTES_FILE = "PROGRESS.md"
NOTES_HEADING = "# Progress\n\n"
MAP_ENTRIES = 30


def read_optional(path: Path) -> str:
    """A file's text, or "" if there is no such file."""
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def read_notes(work: Path) -> list[str]:
    """The progress notes, one line each, oldest first."""
    return [line for line in read_optional(work / NOTES_FILE).split("\n") if line.startswith("- ")]


def append_note(work: Path, text: str) -> None:
    """Add one line to the notes. They are for people: no decision of the harness rests on them."""
    before = read_optional(work / NOTES_FILE)
    lead = NOTES_HEADING if not before else "" if before.endswith("\n") else "\n"
    with (work / NOTES_FILE).open("a", encoding="utf-8", errors="replace") as file:
        file.write(f"{lead}- {' '.join(text.split())}\n")


def environment_map(work: Path) -> str:
    """One line that names what lies at the top of the work directory."""
    names = sorted(f"{path.name}/" if path.is_dir() else path.name for path in work.iterdir())
    names = [name for name in names if not name.startswith(".")]
    more = f" and {len(names) - MAP_ENTRIES} more" if len(names) > MAP_ENTRIES else ""
    return f"Files here: {', '.join(names[:MAP_ENTRIES])}{more}"
