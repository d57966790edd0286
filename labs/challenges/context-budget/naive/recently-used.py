from typing import Any

from harness.request import Request

TOOLS = "Reply with @read PATH for a document, or @search to search the log."


def choose_context(request: Request, memory: dict[str, Any]) -> str:
    """Send the paths, the end of the log, and the six documents that were read last, newest first."""
    read = [command.split()[1] for command in request.fetched if command.startswith("@read")]
    memory["recent"] = list(dict.fromkeys([*read, *memory.get("recent", [])]))[:6]
    docs = [request.docs[path] for path in memory["recent"]]
    log = [request.log[-600:], request.fetched.get("@search log", "")]
    return "\n".join([request.rules, TOOLS, *request.docs, *docs, request.task, *log, request.status])
