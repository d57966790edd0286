"""Gather the to-dos from every note."""

import re

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("GET", "/todos")
def todos(request: Request) -> Response:
    text = "\n".join(note["body"] for note in store.notes())
    return Response(re.findall(r"^- \[ \] (.+)", text, re.MULTILINE))
