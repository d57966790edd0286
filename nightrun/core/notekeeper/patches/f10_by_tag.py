"""Filter the list by tag."""

from notekeeper.app import FILTER, Request, list_step


@list_step(FILTER)
def by_tag(request: Request, notes: list[dict]) -> list[dict]:
    tag = request.query.get("tag")
    return [note for note in notes if tag is None or tag in note["tags"]]
