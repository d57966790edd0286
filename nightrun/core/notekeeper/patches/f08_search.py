"""Search titles and bodies."""

from notekeeper.app import FILTER, Request, list_step


@list_step(FILTER)
def search(request: Request, notes: list[dict]) -> list[dict]:
    wanted = request.query.get("q", "").casefold()
    return [note for note in notes if wanted in f"{note['title']} {note['body']}".casefold()]
