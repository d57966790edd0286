"""Show the notes on a web page."""

import json

from notekeeper.app import Request, Response, listed, route

HTML = """<!doctype html>
<html lang="en">
<title>notekeeper</title>
<h1>Notes</h1>
<ul id="notes"></ul>
<script src="/titles.js"></script>
<script>
  const list = document.getElementById("note-list");
  for (const title of titles) list.appendChild(document.createElement("li")).textContent = title;
</script>
</html>
"""


@route("GET", "/")
def page(request: Request) -> Response:
    return Response(HTML, kind="text/html")


@route("GET", "/titles.js")
def titles(request: Request) -> Response:
    names = [note["title"] for note in listed(request)]
    return Response(f"const titles = {json.dumps(names)};", kind="text/javascript")
