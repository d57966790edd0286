from typing import Any

from harness.request import Request

TOOLS = "Reply with @read PATH for a document, or @search to search the log."


def choose_context(request: Request, memory: dict[str, Any]) -> str:
    """Send a map of the documents and the last lines of the log, and let the model ask for the rest."""
    parts = [request.rules, TOOLS, *request.docs, request.task, request.log[-200:], *request.fetched.values()]
    return "\n".join([*parts, request.status])
