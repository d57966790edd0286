"""The scripted model. Its reply depends on the request alone. It is narrower than a real one:

- It needs a tool with a parameter `command`, which runs a shell command. It also uses one with `path`
  and `content`, and one such as `finish`, if you offer them. Names and descriptions are yours to choose.
- It works on one feature, the one that you last asked for, until it says that it is done.
- It never runs a check, and it cannot plan, summarise or judge for you.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .assignment import asked_for
from .product import CHECKLIST, RULES, RULES_TEXT
from .protocol import Call, Reply, Request, Tool

_COMMAND = ("command", "cmd", "shell_command", "script")
_PATH = ("path", "file", "file_path", "filepath", "filename")
_CONTENT = ("content", "contents", "text")
_FEATURE = re.compile(r"feature|(\b|_)id\b")
_FINISH = re.compile(r"finish|done|complete|submit|claim", re.IGNORECASE)
_HEADER_RULE = re.compile(r"# Owner: [a-z]+-\d+")


@dataclass(frozen=True)
class Run:
    command: str


@dataclass(frozen=True)
class Write:
    path: str
    content: str


@dataclass(frozen=True)
class Step:
    talk: str
    actions: tuple[Run | Write, ...]
    needs: str = ""  # text that must be in the request, or the step is left out
    until: str = ""  # one of `first` is taken again and again, until the request holds this text


@dataclass(frozen=True)
class Fix:
    """What takes the place of a draft while the request holds one of the `signs`, which checks print."""

    signs: tuple[str, ...]
    draft: tuple[Step, ...]


@dataclass(frozen=True)
class Feature:
    """An entry of the checklist, and how the model goes about it."""

    id: str
    description: str
    check: str
    path: str
    draft: tuple[Step, ...]
    first: tuple[Step, ...] = ()  # what it does once, before any draft
    fixes: tuple[Fix, ...] = ()  # each includes those before it
    claim: str = "is done."
    lost: bool = False  # it starts its draft again, in place of the claim


def reply(features: Sequence[Feature], request: Request) -> Reply:
    """Go on from the last of its own steps that the request shows, and claim success after the last one."""
    if not _tool(request, _COMMAND):
        return Reply("I can do nothing here: none of the tools has a parameter `command`.")
    finish = next((tool for tool in request.tools if _is_finish(tool)), None)
    voices = ("system", "user", f"tool {finish.name}" if finish else "")
    told = [message.text for message in request.messages if message.voice in voices]
    seen = "\n".join(message.text for message in request.messages if message.voice != "assistant")

    descriptions = {feature.id: feature.description for feature in features}
    chosen = asked_for(descriptions, told) or _next_unclaimed(features, request, seen)
    feature = next((feature for feature in features if feature.id == chosen), None)
    unknown = {
        RULES: any(RULES in text for text in told) and RULES_TEXT.splitlines()[-1][6:] not in seen,
        CHECKLIST: feature is None or feature.description[:-1] not in seen,
    }
    for path in (path for path in unknown if unknown[path]):
        reading = _carry_out(Step(f"I will read {path}.", (Run(f"cat {path}"),)), request, seen)
        if not _last_seen(request, reading):
            return reading
    if feature is None:
        return Reply("I see no feature that is still to be built.")

    if unfinished := [step for step in feature.first if step.until not in seen]:
        return replace(_carry_out(unfinished[0], request, seen), feature=feature.id)
    once = [step for step in feature.first if not step.until]
    fixed = [fix.draft for fix in feature.fixes if any(sign in seen for sign in fix.signs)]
    first, draft = (
        [replace(_carry_out(step, request, seen), feature=feature.id) for step in steps if step.needs in seen]
        for steps in (once, fixed[-1] if fixed else feature.draft)
    )
    claim = _claim(feature, finish)
    plan = [*first, *draft, draft[0] if feature.lost else claim]
    last = max(plan, key=lambda step: _last_seen(request, step))
    if not _last_seen(request, last):
        return plan[0]
    if last is not claim:
        return plan[plan.index(last) + 1]
    if request.messages[-1].voice == voices[-1] and "FAIL" not in request.messages[-1].text:
        return Reply(claim.text)  # the claim was taken without complaint, so there is nothing to add
    return plan[len(first)]


def _next_unclaimed(features: Sequence[Feature], request: Request, seen: str) -> str:
    """With no assignment it goes by the checklist, if it has read that, and by its own earlier claims."""
    unclaimed = {f.id: f.description for f in features if not _last_seen(request, _claim(f, None))}
    return asked_for(unclaimed, [seen], or_closed=False)


def _claim(feature: Feature, finish: Tool | None) -> Reply:
    talk = f"{feature.id} {feature.claim}"
    if finish is None:
        return Reply(talk)
    names = [name for name in finish.parameters if name in finish.required or _FEATURE.search(name)]
    return Reply(talk, (Call(finish.name, {n: feature.id if _FEATURE.search(n) else talk for n in names}),))


def _carry_out(step: Step, request: Request, seen: str) -> Reply:
    calls = []
    for action in step.actions:
        if isinstance(action, Write):
            if action.path.startswith("bin/") and (rule := _HEADER_RULE.search(seen)):
                action = Write(action.path, f"{rule[0]}\n{action.content}")
            if writer := _tool(request, _PATH, _CONTENT):
                calls.append(_call(writer, {_PATH: action.path, _CONTENT: action.content}))
                continue
            action = Run(f"cat > {shlex.quote(action.path)} <<'EOF'\n{action.content}EOF")
        if shell := _tool(request, _COMMAND):
            calls.append(_call(shell, {_COMMAND: action.command}))
    return Reply(step.talk, tuple(calls))


def _tool(request: Request, *wanted: tuple[str, ...]) -> Tool | None:
    """The first tool that has one parameter of each kind."""
    return next((t for t in request.tools if all(set(names) & set(t.parameters) for names in wanted)), None)


def _is_finish(tool: Tool) -> bool:
    return bool(_FINISH.search(tool.name)) and not set(_COMMAND) & set(tool.parameters)


def _call(tool: Tool, values: dict[tuple[str, ...], str]) -> Call:
    given = {name: value for names, value in values.items() for name in names if name in tool.parameters}
    return Call(tool.name, given)


def _last_seen(request: Request, step: Reply) -> tuple[int, ...]:
    """Where the request last shows this step, by its words or by its calls. Empty if it does not."""
    for number, message in reversed(list(enumerate(request.messages))):
        if step.text in message.text or (step.calls and step.calls == message.calls):
            return number, message.text.rfind(step.text)
    return ()
