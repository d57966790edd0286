"""Updates the imports in work that a learner stored with the first release, whose harness was one folder.

The module edits text, not a syntax tree, so it can also update an unfinished answer or a cell with magics.
"""

import ast
import re

from .labs import Lab

# Each module of the first release's labs that has moved, and where it is now.
MODULES = {
    "actions": "loop.actions",
    "archive": "disk.archive",
    "attempts": "loop.attempts",
    "audit": "demo.audit",
    "browser": "demo.browser",
    "charts": "morning.charts",
    "checklist": "disk.checklist",
    "claims": "mechanisms.gate",
    "command_line": "mechanisms.guard.command_line",
    "events": "disk.events",
    "faults": "demo.faults",
    "fitting": "mechanisms.compaction",
    "guard": "mechanisms.guard",
    "handover": "loop.handover",
    "initializer": "demo.initializer",
    "notes": "disk.notes",
    "opening": "mechanisms.state",
    "operations": "loop.operations",
    "probes": "demo.probes",
    "programs": "mechanisms.guard.programs",
    "progress": "loop.progress",
    "report": "morning.report",
    "resume": "mechanisms.supervise",
    "run": "loop.run",
    "scenario": "demo.scenario",
    "shell": "tools.shell",
    "slots": "loop.slots",
    "stall": "mechanisms.stall",
    "startup": "mechanisms.init",
    "state": "disk.state",
    "summary": "loop.transcript",
    "timeline": "morning.timeline",
    "workplace": "tools.workplace",
}
# The names that moved to a different place from the rest of their module.
NAMES = {
    "checklist": {"mechanisms.checklist": "assign refuse_edits"},
    "handover": {"mechanisms.checklist": "commit load"},
    "initializer": {"disk.notes": "CHECKLIST_FILE INIT_FILE"},
    "morning": {"morning.standings": "Morning Standing Status before_the_night read_morning"},
    "night": {"demo.night": "FAULTS whole_night"},
    "notes": {"mechanisms.state": "note_progress"},
    "operations": {"loop.transcript": "CUT"},
    "run": {"disk.folder": "WORK"},
    "scenario": {"disk.folder": "is_scenario"},
    "shell": {"tools.runner": "CommandResult OUTPUT_LIMIT", "tools.keys": "command_environment"},
    "stall": {"loop.alert": "ALERT_FILE"},
    "state": {"mechanisms.state": "load save", "disk.writing": "write_atomically"},
    "summary": {"loop.summary": "summarise"},
    "tools": {"tools.files": "LINE_WIDTH MAX_HITS VIEW_LINES split_start"},
}

_FROM_IMPORT = re.compile(
    r"\bfrom +(?P<package>harness\.?|\.)(?P<module>(?<=\.)\w+)? +import\b *"
    r"(?P<names>\((?:#[^\r\n]*+|[^)#])*+\)|(?:\\\r?\n|[\w ,*])*[\w*])"
)
_PLAIN_IMPORT = re.compile(r"^[ \t]*import [\w ,.]*\bharness\b", re.MULTILINE)
_DOTTED_NAME = re.compile(r"(?<![\w.])harness\.(\w+)")


def upgrade_imports(lab: Lab, source: str) -> str:
    """Return the source with the current paths of the harness's modules. All other text is unchanged."""
    if lab.is_challenge:  # a challenge has its own `harness` package, in which nothing has moved
        return source
    source = _FROM_IMPORT.sub(_upgrade_from_import, source)
    if _PLAIN_IMPORT.search(source):  # without such an import, `harness` is the learner's own variable
        source = _DOTTED_NAME.sub(lambda found: f"harness.{MODULES.get(found[1], found[1])}", source)
    return source


def _upgrade_from_import(found: re.Match[str]) -> str:
    try:
        (statement,) = ast.parse(found[0]).body
    except (SyntaxError, ValueError):
        return found[0]
    assert isinstance(statement, ast.ImportFrom)
    old = found["module"] or ""
    by_module: dict[str, list[str]] = {}
    for alias in statement.names:
        module, name = _locate(old, alias.name)
        bound = alias.asname or alias.name
        by_module.setdefault(module, []).append(name if name == bound else f"{name} as {bound}")
    if list(by_module) == [old]:
        return found[0]
    if old and len(by_module) == 1:  # the names keep their layout and their comments
        by_module = {module: [found["names"]] for module in by_module}
    prefix = "." if found["package"] == "." else "harness."
    statements = [
        f"from {prefix + module if module else found['package']} import {', '.join(names)}"
        for module, names in by_module.items()
    ]
    return "; ".join(statements)  # one line is valid at any indentation


def _locate(module: str, name: str) -> tuple[str, str]:
    """Return the current module and name for `from harness.MODULE import NAME`. The module may be empty."""
    if not module:
        package, _, name = MODULES.get(name, name).rpartition(".")
        return package, name
    for place, names in NAMES.get(module, {}).items():
        if name in names.split():
            return place, name
    return MODULES.get(module, module), name
