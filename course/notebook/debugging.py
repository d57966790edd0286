"""Captures the arguments that a check passed to the answer, so that the learner can use them in the kernel.

The check runs twice in the kernel. The first run counts the calls to the answer, and the second run stops at
the last call. A check ends at its first failure, so the last call is the call that went wrong.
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
from grader.running.watchdog import SPIN_SECONDS
from nightrun.core.types import HarnessError

from . import show


class _Stopped(BaseException):
    """Stops the check. It is a BaseException so that no `except Exception` catches it."""


@dataclass
class _CallRecorder:
    """Replaces the answer's function, counts its calls, and captures the arguments of call `stop_at`.

    It is also the pytest plugin that sets the seed.
    """

    function: Callable[..., object]
    seed: int
    scratch: Path
    stop_at: int = 0
    calls: int = 0
    captured: dict[str, object] | None = None

    def __call__(self, *args: object, **kwargs: object) -> object:
        self.calls += 1
        if self.calls == self.stop_at:
            given = inspect.signature(self.function).bind(*args, **kwargs).arguments
            self.captured = {name: self._copy_if_folder(name, value) for name, value in given.items()}
        if self.captured is not None:
            raise _Stopped
        with _time_limit():
            return self.function(*args, **kwargs)

    def _copy_if_folder(self, name: str, value: object) -> object:
        """Copy an argument that is a folder, because the check may remove or change it when it ends."""
        if isinstance(value, Path) and value.is_dir():
            return shutil.copytree(value, self.scratch / name, symlinks=True)
        return value

    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[checking.SEED] = self.seed


def arguments_of(lab: Lab, check: Check, seed: int, scratch: Path) -> dict[str, object]:
    """Return the saved answer's function and the arguments of the check's last call to it, by name."""
    for name, content in lab_scripts(lab).items():
        (scratch / name).write_bytes(content)
    (scratch / "tmp").mkdir()
    name = f"harness.{Path(lab.module).stem}"
    sys.modules.pop(name, None)
    module = importlib.import_module(name)
    function = getattr(module, lab.function)
    counting = _CallRecorder(function, seed, scratch)
    _run(check, module, lab.function, counting)
    stopping = _CallRecorder(function, seed, scratch, stop_at=counting.calls)
    _run(check, module, lab.function, stopping)
    if stopping.captured is None:
        raise HarnessError(f"This check could not call `{lab.function}`. Have you changed its `def` line?")
    return {lab.function: function, **stopping.captured}


def show_arguments(lab: Lab, number: int, check: Check, found: dict[str, object]) -> show.Block:
    """Return a table of the captured arguments, with instructions for using them."""
    names = [name for name in found if name != lab.function]
    rows = [[show.prose(f"`{name}`"), show.html("<pre>{}</pre>", _readable(found[name]))] for name in names]
    given = f"Check {number}, “{check.name}”, last called your function with these arguments."
    advice = (
        f"Call `{lab.function}({', '.join(names)})` in a new cell. After an error, `%debug` opens the "
        f"debugger. A call may change its arguments, so run `lab.debug({number})` again before each call."
    )
    table = show.table(["name", "value"], rows)
    return show.stack(
        show.notice(f"{given} They are now variables in this notebook."), table, show.caption(advice)
    )


def _run(check: Check, module: Any, name: str, recorder: _CallRecorder) -> None:
    """Run one check with pytest in this process, with the answer's function replaced by `recorder`."""
    scripts, path = [each.stem for each in recorder.scratch.glob("*.py")], list(sys.path)
    setattr(
        module, name, functools.wraps(recorder.function)(lambda *args, **kwargs: recorder(*args, **kwargs))
    )
    arguments = [*pytest_arguments(recorder.scratch, check.test), "--maxfail=1", "--disable-plugin-autoload"]
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            pytest.main(arguments, plugins=[checking, recorder])
    finally:
        setattr(module, name, recorder.function)
        sys.path[:] = path
        for script in scripts:
            sys.modules.pop(script, None)


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    """Stop the block after `SPIN_SECONDS` of CPU time, so that an endless loop does not block the kernel."""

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
            f"A folder that contains {', '.join(str(each) for each in files if '.git' not in each.parts)}",
            400,
        )
    return shorten(repr(value), 400)
