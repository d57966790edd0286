"""Use a note as a template."""

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("POST", "/notes/<id>/fill")
def fill(request: Request) -> Response:
    template = request.note()
    note = {"title": template["title"], "body": template["body"]}
    for name, value in request.field("values", dict).items():
        note = {part: text.replace("{" + name + "}", str(value)) for part, text in note.items()}
    return Response(store.save(note), 201)
