"""Where things went. Every path and name of a release keeps working, through this one table.

An old path gives the very same module object as the new one, so exceptions and enums still match.
A lab's copy of the harness is served from the rows of `nightrun`, under its own name.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

# For each package: "module" or "module:name" as it was released, and where that is now.
MOVED = {
    "nightrun": {
        "actions": "loop.actions",
        "archive": "disk.archive",
        "attempts": "loop.attempts",
        "audit": "demo.audit",
        "browser": "demo.browser",
        "charts": "morning.charts",
        "checklist": "disk.checklist",
        "checklist:assign": "mechanisms.checklist",
        "checklist:refuse_edits": "mechanisms.checklist",
        "claims": "mechanisms.gate",
        "command_line": "mechanisms.guard.command_line",
        "events": "disk.events",
        "faults": "demo.faults",
        "fitting": "mechanisms.compaction",
        "guard": "mechanisms.guard",
        "handover": "loop.handover",
        "handover:_adopt": "loop.handover:adopt",  # Day 4's notebook shows it
        "handover:commit": "mechanisms.checklist",
        "handover:load": "mechanisms.checklist",
        "initializer": "demo.initializer",
        "initializer:CHECKLIST_FILE": "disk.notes",
        "initializer:INIT_FILE": "disk.notes",
        "morning:Morning": "morning.standings",
        "morning:Standing": "morning.standings",
        "morning:Status": "morning.standings",
        "morning:before_the_night": "morning.standings",
        "morning:read_morning": "morning.standings",
        "night:FAULTS": "demo.night",
        "night:whole_night": "demo.night",
        "notes": "disk.notes",
        "notes:note_progress": "mechanisms.state",
        "opening": "mechanisms.state",
        "operations": "loop.operations",
        "operations:CUT": "loop.transcript",
        "probes": "demo.probes",
        "programs": "mechanisms.guard.programs",
        "progress": "loop.progress",
        "report": "morning.report",
        "resume": "mechanisms.supervise",
        "run": "loop.run",
        "run:WORK": "disk.folder",
        "scenario": "demo.scenario",
        "scenario:is_scenario": "disk.folder",
        "shell": "tools.shell",
        "shell:CommandResult": "tools.runner",
        "shell:OUTPUT_LIMIT": "tools.runner",
        "shell:command_environment": "tools.keys",
        "shell:read_ends": "tools.runner",
        "slots": "loop.slots",
        "stall": "mechanisms.stall",
        "stall:ALERT_FILE": "loop.alert",
        "startup": "mechanisms.init",
        "state": "disk.state",
        "state:load": "mechanisms.state",
        "state:save": "mechanisms.state",
        "state:write_atomically": "disk.writing",
        "summary": "loop.summary",
        "summary:context_size": "loop.transcript",
        "summary:join_context": "loop.transcript",
        "terminal": "commands.terminal",
        "timeline": "morning.timeline",
        "tools:LINE_WIDTH": "tools.files",
        "tools:MAX_HITS": "tools.files",
        "tools:VIEW_LINES": "tools.files",
        "tools:edit": "tools.files",
        "tools:list_folder": "tools.files",
        "tools:read": "tools.files",
        "tools:run_shell": "tools.shell",
        "tools:search": "tools.files",
        "tools:split_start": "tools.files",
        "tools:write": "tools.files",
        "workplace": "tools.workplace",
        "real.adapter": "real.models.adapter",
        "real.anthropic_chat": "real.providers.anthropic_chat",
        "real.backoff": "real.models.backoff",
        "real.briefing:QUOTE": "real.models.turns",
        "real.briefing:clip": "loop.transcript",
        "real.briefing:quote": "real.models.turns",
        "real.chat": "real.providers.chat",
        "real.chat:connect": "real.providers.connect",
        "real.commands": "commands",
        "real.commands.compare": "commands.compare",
        "real.commands.init": "commands.init",
        "real.commands.options": "commands.options",
        "real.commands.run": "commands.run",
        "real.confine": "real.repository.confine",
        "real.decoding": "decoding",
        "real.failures": "real.providers.failures",
        "real.feature_list": "real.repository.feature_list",
        "real.formats": "real.models.formats",
        "real.harness:run_shell": "tools.shell:run_with",
        "real.home": "real.repository.home",
        "real.intake": "real.repository.intake",
        "real.intake:try_each": "real.repository.product",
        "real.judge": "real.models.judge",
        "real.keys": "tools.keys",
        "real.meter": "real.models.meter",
        "real.openai_chat": "real.providers.openai_chat",
        "real.product": "real.repository.product",
        "real.protection": "real.repository.protection",
        "real.runner": "tools.runner",
        "real.scratch": "real.repository.scratch",
        "real.toolbox": "real.models.toolbox",
        "real.tree": "real.repository.tree",
        "real.turns": "real.models.turns",
        "real.verdicts": "real.repository.verdicts",
        "real.worktree": "real.repository.worktree",
    },
    "grader": {
        "answers:read_answer": "attempts",
        "channel": "running.channel",
        "child": "running.child",
        "forkserver": "running.forkserver",
        "jobs": "running.jobs",
        "leftovers": "running.leftovers",
        "runner": "running.runner",
        "seal": "running.seal",
        "session": "running.session",
        "watch": "running.watch",
    },
}


def locate(module: str, name: str = "", package: str = "nightrun") -> tuple[str, str]:
    """The present module and name of something released. What never moved is its own answer."""
    table = MOVED[package]
    place, _, renamed = table.get(f"{module}:{name}", table.get(module, module)).partition(":")
    return place, renamed or name


def serve(package: str, imported_as: str = "") -> None:
    """From now on, let the package's old paths be imported."""
    finder = _OldPaths(package, imported_as or package)
    # A kernel imports a lab afresh when the day changes, so one may be there already.
    others = [each for each in sys.meta_path if getattr(each, "serves", None) != finder.serves]
    sys.meta_path[:] = [finder, *others]


class _OldPaths:
    """Finds and loads each module that has moved, or has lost a name."""

    def __init__(self, package: str, imported_as: str) -> None:
        self.serves = f"{imported_as}."
        self._package = package
        self._names: dict[str, list[str]] = {}
        for old in MOVED[package]:
            module, _, name = old.partition(":")
            self._names.setdefault(module, []).extend([name] if name else [])

    def find_spec(self, path: str, folders: Sequence[str] | None, _: object = None, /) -> ModuleSpec | None:
        old = path.removeprefix(self.serves)
        if old == path or old not in self._names:
            return None
        if old in MOVED[self._package]:
            return ModuleSpec(path, self)  # type: ignore[arg-type]
        if spec := PathFinder.find_spec(path, folders):  # still in its place, less some names
            spec.loader_state, spec.loader = spec.loader, self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        spec, old = module.__spec__, module.__name__.removeprefix(self.serves)
        if spec and spec.loader_state:
            module.__loader__ = spec.loader = spec.loader_state
            spec.loader_state.exec_module(module)
        else:
            # An import hands back whatever it finds here afterwards.
            module = sys.modules[self.serves + old] = import_module(self.serves + MOVED[self._package][old])
        if self._names[old]:
            self._lend_names(module, old)

    def _lend_names(self, module: ModuleType, old: str) -> None:
        def lost_name(name: str) -> object:
            if name == "__all__":  # asked for by `import *`
                return [each for each in (*vars(module), *self._names[old]) if not each.startswith("_")]
            if name not in self._names[old]:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            place, name = locate(old, name, self._package)
            return getattr(import_module(self.serves + place), name)

        vars(module)["__getattr__"] = lost_name
