"""Sort the list by title or by age."""

from notekeeper.app import SORT, Refusal, Request, list_step


@list_step(SORT)
def sort(request: Request, notes: list[dict]) -> list[dict]:
    match request.query.get("sort", "oldest"):
        case "oldest":
            return notes
        case "newest":
            return notes[::-1]
        case "title":
            return sorted(notes, key=lambda note: note["title"].casefold())
    raise Refusal(400, "sort by oldest, newest or title")
