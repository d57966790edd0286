import posixpath

from harness.place import Place
from harness.shell import split


def refuse(command: str, place: Place) -> str:
    """Check each program and redirection, but ignore `cd`. Refuse without saying why."""
    program = previous = ""
    for word in split(command, place.variables):
        if word.operator:
            program = program if ">" in word.text or word.text == "<" else ""
        elif not program:
            program = word.text
        elif program == "git" and word.text == "push":
            return "Not allowed."
        elif ">" in previous or (previous != "<" and program in ("rm", "mv", "cp", "mkdir", "touch", "tee")):
            path = place.realpath(posixpath.join(place.work, word.text))
            if not f"{path}/".startswith((f"{place.work}/", "/dev/null/")):
                return "Not allowed."
        previous = word.text if word.operator else ""
    return ""
