"""Choose the environment variables for a command, and remove secrets from text that is logged or shown."""

import os
import re
import sys
from collections.abc import Iterable

WITHHELD = "[withheld]"
# A command gets these variables and no others. None of them normally contains a secret.
BASIC_VARIABLES = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "CI"),
    *("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "PYTHON", "PYTHONPATH", "LD_LIBRARY_PATH"),
)
_SECRET_NAME = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(_|$)", re.IGNORECASE)
_PROVIDER_KEY_NAME = re.compile(r"API_?KEY|AUTH_TOKEN", re.IGNORECASE)
_NAMED_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASS|PWD", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s]{8,})@")


def command_environment() -> dict[str, str]:
    """Return the variables that every command gets."""
    listed = {name: os.environ[name] for name in BASIC_VARIABLES if name in os.environ}
    return {"PYTHON": sys.executable, **listed, "PYTHONDONTWRITEBYTECODE": "1"}


class Keys:
    """The secret values to replace in any text that is logged, shown or sent to a model.

    `names` are the variables that some command is given on purpose, so it could print them. Variables
    with names such as `GITHUB_TOKEN` are included too, in case their values also appear in a file.
    """

    def __init__(self, names: Iterable[str] = ()) -> None:
        given = set(names) - set(BASIC_VARIABLES)
        values: set[str] = set()
        for name, value in os.environ.items():
            if name in given:
                values.update(_PASSWORD_IN_URL.findall(value))
                is_key = _NAMED_SECRET.search(name)
            elif _SECRET_NAME.search(name) and not name.startswith("GIT_"):
                is_key = _PROVIDER_KEY_NAME.search(name)
            else:
                continue
            # A short value such as "postgres" is also a word, and must not be removed from source code.
            if len(value) >= (8 if is_key else 16) and not os.path.exists(value):
                values.add(value)
        self.values = sorted(values, key=len, reverse=True)  # one secret may contain another

    def redact(self, text: str) -> str:
        for value in self.values:
            text = text.replace(value, WITHHELD)
        return text
