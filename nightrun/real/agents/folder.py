"""A named agent's own folder, which holds its login. Only that agent's calls can see it.

All of a user's repositories share it, because a login cannot be copied: its refresh token works once.
"""

import contextlib
import fcntl
import re
from collections.abc import Iterator
from pathlib import Path

from ...core.types import HarnessError
from ...sandbox.mounts import Access, Mount, make_room
from ..paths import bases, remove
from .recipe import Recipe

_TOKEN = re.compile(r'"\w*(?:token|key|access|refresh)"\s*:\s*"([^"\\]{16,})"', re.IGNORECASE)


class AgentFolder:
    def __init__(self, recipe: Recipe, with_login: bool = True) -> None:
        """Choose the folder. Calls with a key get a separate folder, so they cannot send the login."""
        self._recipe = recipe
        self._with_login = with_login
        name = recipe.name if with_login else f"{recipe.name}-with-key"
        self.top = bases()[0] / "agents" / name  # stands for the home folder
        self.path = self.top / recipe.place

    @property
    def has_login(self) -> bool:
        return any(self._is_login(self.path / name) for name in self._recipe.login_files[:1])

    def mounts(self) -> tuple[Mount, ...]:
        """Return the mounts that show the folder where the program usually has it."""
        homes = dict.fromkeys([Path.home(), Path.home().resolve()])
        return tuple(Mount(home / self._recipe.place, Access.WRITE, self.path) for home in homes)

    def variables(self, confined: bool) -> dict[str, str]:
        """Return the variable that leads the program to the folder."""
        if not self._recipe.moved_by:
            return {}
        name, below_home = self._recipe.moved_by
        return {name: str((Path.home() if confined else self.top) / below_home)}

    def tokens(self) -> list[str]:
        """Return the login's secrets, so that they can be withheld from the log and from commits."""
        files = [self.path / name for name in self._recipe.login_files]
        texts = [file.read_text(errors="replace") for file in files if self._is_login(file)]
        return _TOKEN.findall("\n".join(texts))

    @contextlib.contextmanager
    def in_use(self, alone: bool = False) -> Iterator[None]:
        """Delete everything except the login, and lock the folder for one call.

        So no call can leave instructions, hooks or a transcript for a later one. Nothing is deleted while
        another night's call is using the folder. With `alone`, that raises HarnessError.
        """
        self.top.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.top / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if alone:
                    raise HarnessError(
                        f"Another nightrun process is using {self._recipe.name}. Stop that run first."
                    ) from None
            else:
                self.path.chmod(0o700)
                for path in self.path.iterdir():
                    if not self._is_login(path):
                        remove(path)
            fcntl.flock(lock, fcntl.LOCK_SH)
            for name, text in self._recipe.settings(self._with_login).items():
                make_room(self.path, Path(name)).write_text(text)
            yield

    def _is_login(self, path: Path) -> bool:
        is_kept = self._with_login and path.name in self._recipe.login_files
        return is_kept and path.is_file() and not path.is_symlink()
