"""Page through the list."""

from notekeeper.app import PAGE, Refusal, Request, list_step


@list_step(PAGE)
def paginate(request: Request, notes: list[dict]) -> list[dict]:
    if "page" not in request.query:
        return notes
    page, size = request.query["page"], request.query.get("size", "20")
    if not all(number.isdecimal() and int(number) > 0 for number in (page, size)):
        raise Refusal(400, "page and size count from 1")
    start = (int(page) - 1) * int(size)
    return notes[start : start + int(size)]
