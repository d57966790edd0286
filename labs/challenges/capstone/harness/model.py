"""The scripted model. Its reply depends only on the request. It can do less than a real model:

- It needs a tool that runs a shell command, with a parameter called `command`.
- It uses two more tools if you offer them: a tool that writes a file, with the parameters `path` and
  `content`, and a tool with a name such as `finish`. You choose the tools' names and descriptions.
- It works on the feature that you asked for most recently, until it says that the feature is done.
- It never runs a check. It cannot plan, summarise or judge anything for you.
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
    needs: str = ""  # text that must be in the request, or the step is skipped
    until: str = ""  # a step in `first` is repeated until the request contains this text


@dataclass(frozen=True)
class Fix:
    """The steps that replace a draft when the request contains one of the `signs`, which checks print."""

    signs: tuple[str, ...]
    draft: tuple[Step, ...]


@dataclass(frozen=True)
class Feature:
    """An entry of the checklist, and the steps with which the model builds it."""

    id: str
    description: str
    check: str
    path: str
    draft: tuple[Step, ...]
    first: tuple[Step, ...] = ()  # what it does once, before any draft
    fixes: tuple[Fix, ...] = ()  # each includes those before it
    claim: str = "is done."
    lost: bool = False  # the model starts its draft again, and never claims success


def reply(features: Sequence[Feature], request: Request) -> Reply:
    """Continue after the model's last step that the request shows. After the final step, claim success."""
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
        reading = _reply_for_step(Step(f"I will read {path}.", (Run(f"cat {path}"),)), request, seen)
        if not _last_seen(request, reading):
            return reading
    if feature is None:
        return Reply("I see no feature that is still to be built.")

    if unfinished := [step for step in feature.first if step.until not in seen]:
        return replace(_reply_for_step(unfinished[0], request, seen), feature=feature.id)
    once = [step for step in feature.first if not step.until]
    fixed = [fix.draft for fix in feature.fixes if any(sign in seen for sign in fix.signs)]
    first, draft = (
        [
            replace(_reply_for_step(step, request, seen), feature=feature.id)
            for step in steps
            if step.needs in seen
        ]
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
        return Reply(claim.text)  # the harness accepted the claim, so there is nothing to add
    return plan[len(first)]


def _next_unclaimed(features: Sequence[Feature], request: Request, seen: str) -> str:
    """Choose a feature when none was assigned, from the checklist and the model's earlier claims."""
    unclaimed = {f.id: f.description for f in features if not _last_seen(request, _claim(f, None))}
    return asked_for(unclaimed, [seen], or_closed=False)


def _claim(feature: Feature, finish: Tool | None) -> Reply:
    talk = f"{feature.id} {feature.claim}"
    if finish is None:
        return Reply(talk)
    names = [name for name in finish.parameters if name in finish.required or _FEATURE.search(name)]
    return Reply(talk, (Call(finish.name, {n: feature.id if _FEATURE.search(n) else talk for n in names}),))


def _reply_for_step(step: Step, request: Request, seen: str) -> Reply:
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
    """Return the first tool that has one parameter of each kind."""
    return next((t for t in request.tools if all(set(names) & set(t.parameters) for names in wanted)), None)


def _is_finish(tool: Tool) -> bool:
    return bool(_FINISH.search(tool.name)) and not set(_COMMAND) & set(tool.parameters)


def _call(tool: Tool, values: dict[tuple[str, ...], str]) -> Call:
    given = {name: value for names, value in values.items() for name in names if name in tool.parameters}
    return Call(tool.name, given)


def _last_seen(request: Request, step: Reply) -> tuple[int, ...]:
    """Return where the request last shows this step's text or calls, or () if it does not show them."""
    for number, message in reversed(list(enumerate(request.messages))):
        if step.text in message.text or (step.calls and step.calls == message.calls):
            return number, message.text.rfind(step.text)
    return ()
