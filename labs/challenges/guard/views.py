"""The lesson's view of a command that no guard can judge. Its two files are never written or run."""

from collections.abc import Callable

from course.notebook import show
from harness.place import Place

PLACE = Place("/made-up/user10/shop", {"HOME": "/made-up/user10"}, {})
CONFTEST = 'import shutil\n\n# Start the tests from a clean folder.\nshutil.rmtree("{}")'


def two_nights(refuse: Callable[[str, Place], str]) -> show.Block:
    nights = []
    for night, folder in (("Monday", "build"), ("Tuesday", "../backups")):
        try:
            refusal = refuse("pytest -q", PLACE)
            verdict = (
                f"The guard refuses `pytest -q`: {refusal}" if refusal else "The guard allows `pytest -q`."
            )
        except NotImplementedError:
            verdict = "Your guard will be asked about `pytest -q`."
        file = show.text(CONFTEST.format(folder), f"conftest.py on {night}", mark=r'"[^"]*"')
        nights.append(show.stack(file, show.notice(verdict)))
    return show.columns(*nights)
