"""The parts of a project's own files that say how its tests are run. The rest of each is the agent's."""

import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence

SETTINGS = ("package.json", "pyproject.toml", "setup.cfg", "tox.ini", "Makefile")
_RUNS_TESTS = re.compile(r"(test|check|lint|verify|e2e)s?([:_-].*)?")


def settings_in(name: str, content: bytes, commands: Sequence[str]) -> dict[str, object]:
    """Each such part, by a name for it. One that is absent and may not be added is None."""
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    try:
        match os.path.basename(name):
            case "package.json":
                return _of_package(json.loads(text), commands)
            case "pyproject.toml":
                return {"tool.pytest": tomllib.loads(text).get("tool", {}).get("pytest")}
            case "Makefile":
                rules: dict[str, str] = {}
                for target, rule in re.findall(r"^([\w.-]+) *:(.*\n?(?:\t.*\n?)*)", text, re.MULTILINE):
                    rules[target] = rules.get(target, "") + rule.strip()
                # A target that only builds has to change as the sources do.
                return {target: rule for target, rule in rules.items() if _RUNS_TESTS.fullmatch(target)}
            case _:
                sections = re.findall(r"^\[(?:tool:)?(?:pytest|testenv)\].*?(?=^\[|\Z)", text, re.M | re.S)
                return {"test section": "".join(sections).strip()}
    except (ValueError, AttributeError, TypeError):
        return {}  # no tool can read it either


def _of_package(package: Mapping[str, object], commands: Sequence[str]) -> dict[str, object]:
    scripts = package.get("scripts")
    scripts = scripts if isinstance(scripts, dict) else {}
    reached = [name for name in scripts if _RUNS_TESTS.fullmatch(name)]
    texts = [*commands, *(str(scripts[name]) for name in reached)]
    for text in texts:  # one script may run another
        for name in re.findall(r"\b(?:run|run-script|yarn|pnpm)\s+(?:-\S+\s+)*(?=([\w:.-]+))", text):
            if name in scripts and name not in reached:
                reached.append(name)
                texts.append(str(scripts[name]))
    names = [f"{when}{name}" for name in reached for when in ("", "pre", "post")]
    runners = {name: package.get(name) for name in ("jest", "mocha", "ava", "tap") if reached}
    return {f"scripts.{name}": scripts.get(name) for name in names} | runners
