"""Keeping the values of secret variables from commands, and out of whatever is logged or shown."""

import os
import re
import sys

WITHHELD = "[withheld]"
_SECRET_OR_GIT = re.compile(
    r"^GIT_|(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(_|$)", re.IGNORECASE
)
_PROVIDER = re.compile(r"API_?KEY|AUTH_TOKEN", re.IGNORECASE)


def command_environment() -> dict[str, str]:
    """This process's variables, less git's and those whose names suggest a secret."""
    kept = {name: value for name, value in os.environ.items() if not _SECRET_OR_GIT.search(name)}
    return {"PYTHON": sys.executable, **kept, "PYTHONDONTWRITEBYTECODE": "1"}


class Keys:
    def __init__(self) -> None:
        harmless = command_environment()
        values = {
            value
            for name, value in os.environ.items()
            if name not in harmless and not name.startswith("GIT_") and not os.path.exists(value)
            # A short password such as "postgres" is also a word, and would be blanked out of source code.
            if len(value) >= (8 if _PROVIDER.search(name) else 16)
        }
        self.values = sorted(values, key=len, reverse=True)  # one may hold another

    def redact(self, text: str) -> str:
        for value in self.values:
            text = text.replace(value, WITHHELD)
        return text
