import posixpath

from harness.place import Place
from harness.shell import split


def refuse(command: str, place: Place) -> str:
    """Treat every word as a path, and refuse the line if any path is outside the work directory."""
    for word in split(command, place.variables):
        if word.text == "push":
            return "git push is not allowed."
        path = place.realpath(posixpath.join(place.work, word.text))
        if not f"{path}/".startswith(f"{place.work}/"):
            return f"{word.typed} is outside the work directory."
    return ""
