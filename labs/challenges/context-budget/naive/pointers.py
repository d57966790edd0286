from typing import Any

from harness.request import Request

TOOLS = "Reply with @read PATH for a document, or @search to search the log."


def choose_context(request: Request, memory: dict[str, Any]) -> str:
    """Send the documents' paths and the end of the log, and let the model ask for everything else."""
    parts = [request.rules, TOOLS, *request.docs, request.task, request.log[-200:], *request.fetched.values()]
    return "\n".join([*parts, request.status])
