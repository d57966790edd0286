"""The tool calls inside a reply.

A call is a line `@tool argument`, with any fenced blocks that follow it. All other text is ignored.
"""

import re

from ..core.types import Action

_CALL = re.compile(r"@([a-z_]+)(?:\s+(.*))?")
_FENCE = re.compile(r"(`{3,})[^`]*")


class ToolError(Exception):
    """A tool call failed. The message goes back to the model."""


def parse_reply(reply: str) -> list[Action]:
    actions: list[Action] = []
    lines = iter(reply.replace("\r\n", "\n").split("\n"))
    for line in lines:
        if call := _CALL.fullmatch(line.strip()):
            actions.append(Action(call[1], call[2] or ""))
        elif fence := _FENCE.fullmatch(line.strip()):
            block = ""
            for inner in lines:
                if inner.rstrip() == fence[1]:
                    break
                block += inner + "\n"
            else:
                # Half of a file is worse than no file, so no call in an incomplete reply is run.
                raise ToolError("The reply ends inside a fenced block, so none of it was applied.")
            if actions:
                last = actions.pop()
                actions.append(Action(last.tool, last.argument, (*last.blocks, block)))
    return actions


def render_action(action: Action) -> str:
    """Return the text that `parse_reply` reads back as `action`."""
    text = f"@{action.tool} {action.argument}".rstrip()
    for block in action.blocks:
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", block))])
        ending = "\n" if block and not block.endswith("\n") else ""
        text += f"\n{fence}\n{block}{ending}{fence}"
    return text
