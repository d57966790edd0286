from typing import Any

from harness.request import Request


def choose_context(request: Request, memory: dict[str, Any]) -> str:
    """Send every document and the end of the log. Put the parts that change at the end."""
    parts = [request.rules, *request.docs.values(), request.task, request.log[-600:], request.status]
    return "\n".join(parts)
