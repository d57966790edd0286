"""The tools as a real model is told of them, and its named arguments as the harness's actions."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...core.types import Action
from ...loop.actions import ToolError
from ..providers.chat import Call, Schema


@dataclass(frozen=True)
class Tool:
    purpose: str
    argument: str = ""  # the name of what follows the tool on its line
    blocks: tuple[str, ...] = ()  # the names of its fenced blocks
    optional: bool = False  # whether the argument may be left out

    @property
    def names(self) -> tuple[str, ...]:
        return (self.argument, *self.blocks) if self.argument else self.blocks


TOOLBOX = {
    "read": Tool("Show 100 lines of a file. Give path:LINE to start further down.", "path"),
    "write": Tool("Create a file, or replace it whole.", "path", ("content",)),
    "edit": Tool("Replace text that occurs exactly once in a file.", "path", ("old", "new")),
    "list": Tool("Name what is in a folder.", "path", optional=True),
    "search": Tool("Show the lines, in all files, that hold this exact text.", "text"),
    "run": Tool("Run a shell command. It has no input, and a time limit.", "command"),
    "finish": Tool("Say that a feature is done, and have it checked.", "feature", optional=True),
}


def schemas(tools: Mapping[str, Tool]) -> list[Schema]:
    return [
        {
            "name": name,
            "description": tool.purpose,
            "parameters": {
                "type": "object",
                "properties": {key: {"type": "string"} for key in tool.names},
                "required": [] if tool.optional else list(tool.names),
            },
        }
        for name, tool in tools.items()
    ]


def to_action(call: Call) -> Action:
    if call.name not in TOOLBOX:
        raise ToolError(f"There is no tool {call.name!r}. Use one of: {', '.join(TOOLBOX)}.")
    tool, given = TOOLBOX[call.name], call.arguments
    if not isinstance(given, dict):
        raise ToolError(f"The arguments of {call.name} are not a JSON object.")
    values = [given.get(key) or "" if tool.optional else given.get(key) for key in tool.names]
    if tool.optional:  # a model may send an id such as 3 as a number
        values = [str(value) for value in values]
    if not all(isinstance(value, str) for value in values):
        raise ToolError(f"{call.name} needs these, each a string: {', '.join(tool.names)}.")
    argument, *blocks = (str(value) for value in values)
    if len(argument.strip().splitlines()) > 1:  # a second line would be read as talk, or as another call
        if call.name != "run":
            raise ToolError(f"The {tool.argument} of {call.name} must be one line.")
        return Action("run", "", (argument,))
    if call.name == "edit":
        # The tool drops each block's last line end, taking it for the fence's.
        blocks = [f"{block}\n" for block in blocks]
    return Action(call.name, argument.strip(), tuple(blocks))


def to_arguments(action: Action) -> dict[str, str]:
    """Return an action's named arguments. It is the reverse of `to_action`."""
    if action.tool == "run":
        return {"command": "\n".join([action.argument, *action.blocks]).strip()}
    blocks = [block.removesuffix("\n") if action.tool == "edit" else block for block in action.blocks]
    return dict(zip(TOOLBOX[action.tool].names, (action.argument, *blocks), strict=False))
