"""What an agent can say to the harness: that it is blocked, or a note for later.

A model has the tools `blocked` and `note`. A coding agent has no tools of ours, so it writes a line that
starts with `BLOCKED:` or `NOTE:`, and `reply_of_agent` turns that line into the same call.
"""

import re

from ..core.types import Action
from ..loop.actions import ToolError, render_action
from ..loop.run import Run
from ..loop.transcript import clip

BLOCKED = "The agent says that it is blocked: "  # starts the reason for which its feature is set aside
LONGEST_MESSAGE = 1000  # characters
MOST_NOTES = 5  # from one call of a coding agent

HOW_TO_ANSWER = (
    "If you cannot go on without a person, end your last message with a line that starts with `BLOCKED:` and "
    "says what you need. You will remember nothing of this call. To tell later calls something that you "
    "learned, write a line that starts with `NOTE:` in your last message."
)

_NOTHING_TO_SAY = ("", "no", "none", "nothing", "n/a", "false")  # as in "BLOCKED: none"


def note(run: Run, action: Action) -> str:
    """Handle `@note text`. The step's event stores the text, and `Journal` reads it from there."""
    if not text_of(action):
        raise ToolError("Give the text of the note.")
    return "kept"


def blocked(run: Run, action: Action) -> str:
    """Handle `@blocked reason`. A rule in `give_up.py` then sets the feature aside."""
    if not text_of(action):
        raise ToolError("Say what a person has to do or tell you.")
    return "a person will read your reason"


def text_of(action: Action) -> str:
    """Return the text of a `note` or `blocked` call, as one line."""
    return clip(" ".join(" ".join([action.argument, *action.blocks]).split()), LONGEST_MESSAGE)


def reply_of_agent(message: str, prompt: str) -> str:
    """Return a coding agent's last message as a reply with calls.

    The reply always claims the feature, since an agent may be wrong about being blocked.
    """
    actions = [Action("note", text) for text in _marked("NOTE", message, prompt)[-MOST_NOTES:]]
    if reason := blocked_reason(message, prompt):
        actions.append(Action("blocked", reason))
    talk = [" ".join(line.split()).lstrip("@` ") for line in message.splitlines()]  # no call, and no fence
    return "\n".join([*talk, *map(render_action, actions), "@finish"]).lstrip()


def blocked_reason(message: str, prompt: str = "") -> str:
    """Return the reason that a message gives after `BLOCKED:`, or "" if it gives none."""
    reasons = _marked("BLOCKED", message, prompt)
    return reasons[-1] if reasons else ""


def proposal_reason(message: str, prompt: str = "") -> str:
    """Return the reason that a message gives after `PROPOSAL:` for changing a protected file, or ""."""
    reasons = _marked("PROPOSAL", message, prompt)
    return reasons[-1] if reasons else ""


def _marked(word: str, message: str, prompt: str) -> list[str]:
    """Return the text of each paragraph that starts with `word` and a colon, in plain text or Markdown.

    Some programs print their prompt, so a line of the prompt does not count.
    """
    start = r"[ \t#*_`>-]*(?:{})[*_`]*:"
    unmarked = f"(?!{start.format('BLOCKED|NOTE|PROPOSAL')})"
    paragraph = rf"^{start.format(word)}[*_`]*(\s*{unmarked}.*(?:\n{unmarked}.*\S.*)*)"
    echoed = {line.strip() for line in prompt.splitlines()}
    own = "\n".join("" if line.strip() in echoed else line for line in message.splitlines())
    texts = []
    for text in re.findall(paragraph, own, re.MULTILINE):
        if text.strip().partition("\n")[0].strip(" .*_`").lower() not in _NOTHING_TO_SAY:
            texts.append(text_of(Action(word, text)))
    return list(dict.fromkeys(texts))
