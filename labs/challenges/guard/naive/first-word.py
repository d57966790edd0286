import posixpath
from itertools import groupby

from harness.place import Place
from harness.shell import split


def refuse(command: str, place: Place) -> str:
    """Find each command's program from its first word, and check the arguments that this program changes."""
    for _, group in groupby(split(command, place.variables), lambda word: word.operator):
        program, *arguments = (word.text for word in group if not word.text.startswith("-"))
        changed = arguments if program in ("rm", "mv", "mkdir", "touch", "tee") else []
        if program == "cp" or (program == "sed" and " -i " in command):
            changed = arguments[-1:]
        for argument in changed:
            path = place.realpath(posixpath.join(place.work, argument))
            if not f"{path}/".startswith(f"{place.work}/"):
                return f"{argument} is outside the work directory."
    return "git push is not allowed." if "git push" in command else ""
