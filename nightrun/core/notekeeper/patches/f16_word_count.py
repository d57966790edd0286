"""Count the words in a note."""

from notekeeper.app import Request, Response, route


@route("GET", "/notes/<id>/words")
def word_count(request: Request) -> Response:
    return Response({"words": len(request.note()["body"].split())})
