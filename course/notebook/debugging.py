"""Getting a check's own arguments into the kernel, as they were when it handed them to the answer.

The check is run here twice: once to count its calls of the answer, and again to stop it at the last one.
A check ends at its first failure, so that call is the one that went wrong.
"""

import contextlib
import functools
import importlib
import inspect
import io
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from grader import checking
from grader.assembly import lab_scripts
from grader.checks import Check
from grader.labs import Lab
from grader.problems import shorten
from grader.running.session import pytest_arguments
from grader.running.watch import SPIN_SECONDS
from nightrun.core.types import HarnessError

from . import show


class _Stopped(BaseException):
    """Leaves the check, past any `except Exception` on the way."""


@dataclass
class _Tap:
    """Stands where the checks find the answer, and is also pytest's plugin."""

    function: Callable[..., object]
    seed: int
    scratch: Path
    stop_at: int = 0
    calls: int = 0
    caught: dict[str, object] | None = None

    def __call__(self, *args: object, **kwargs: object) -> object:
        self.calls += 1
        if self.calls == self.stop_at:
            given = inspect.signature(self.function).bind(*args, **kwargs).arguments
            self.caught = {name: self._lasting(name, value) for name, value in given.items()}
        if self.caught is not None:
            raise _Stopped
        with _time_limit():
            return self.function(*args, **kwargs)

    def _lasting(self, name: str, value: object) -> object:
        """A check may remove or change its folder on the way out."""
        if isinstance(value, Path) and value.is_dir():
            return shutil.copytree(value, self.scratch / name, symlinks=True)
        return value

    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[checking.SEED] = self.seed


def arguments_of(lab: Lab, check: Check, seed: int, scratch: Path) -> dict[str, object]:
    """By name: the saved answer's function, and the arguments of the check's last call of it."""
    for name, content in lab_scripts(lab).items():
        (scratch / name).write_bytes(content)
    (scratch / "tmp").mkdir()
    name = f"harness.{Path(lab.module).stem}"
    sys.modules.pop(name, None)
    module = importlib.import_module(name)
    function = getattr(module, lab.function)
    counting = _Tap(function, seed, scratch)
    _run(check, module, lab.function, counting)
    stopping = _Tap(function, seed, scratch, stop_at=counting.calls)
    _run(check, module, lab.function, stopping)
    if stopping.caught is None:
        raise HarnessError(f"This check could not call `{lab.function}`. Is its `def` line as it was given?")
    return {lab.function: function, **stopping.caught}


def introduce(lab: Lab, number: int, check: Check, found: dict[str, object]) -> show.Block:
    names = [name for name in found if name != lab.function]
    rows = [[show.prose(f"`{name}`"), show.html("<pre>{}</pre>", _readable(found[name]))] for name in names]
    given = f"Check {number}, “{check.name}”, last called your function with these."
    advice = (
        f"Call `{lab.function}({', '.join(names)})` in a new cell. After an error, `%debug` opens the "
        f"debugger there. A call may use its arguments up, so run `lab.debug({number})` before each one."
    )
    table = show.table(["name", "value"], rows)
    return show.stack(show.notice(f"{given} They are now in the kernel."), table, show.caption(advice))


def _run(check: Check, module: Any, name: str, tap: _Tap) -> None:
    scripts, path = [each.stem for each in tap.scratch.glob("*.py")], list(sys.path)
    setattr(module, name, functools.wraps(tap.function)(lambda *args, **kwargs: tap(*args, **kwargs)))
    arguments = [*pytest_arguments(tap.scratch, check.test), "--maxfail=1", "--disable-plugin-autoload"]
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            pytest.main(arguments, plugins=[checking, tap])
    finally:
        setattr(module, name, tap.function)
        sys.path[:] = path
        for script in scripts:
            sys.modules.pop(script, None)


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    """A call that never ends is the one to look into, and must not take the kernel with it."""

    def stop(*_: object) -> None:
        raise _Stopped

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, SPIN_SECONDS, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _readable(value: object) -> str:
    if isinstance(value, Path) and value.is_dir():
        files = (path.relative_to(value) for path in sorted(value.rglob("*")) if path.is_file())
        return shorten(
            f"A folder, with {', '.join(str(each) for each in files if '.git' not in each.parts)}", 400
        )
    return shorten(repr(value), 400)
