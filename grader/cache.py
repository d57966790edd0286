"""Caches slow results between commands, in the folder that NIGHTRUN_CACHE names. Learners do not set it."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from nightrun.core.types import HarnessError

from .writing import write_atomically


def cached(
    files: Callable[[], Mapping[str, bytes]],
    settings: object,
    make: Callable[[], dict[str, Any]],
    stopped: Callable[[], bool] = lambda: False,
) -> dict[str, Any]:
    """Return the result of `make`, from the cache if possible.

    The result must be JSON data, and must depend only on `files` and `settings`.
    """
    if not (folder := os.environ.get("NIGHTRUN_CACHE")):
        return make()
    from filelock import FileLock, Timeout  # slow to import

    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files().items()}
    key = hashlib.sha256(json.dumps([digests, settings], sort_keys=True).encode()).hexdigest()
    path = Path(folder, f"{key}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    while not stopped():
        with contextlib.suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=0.5):
            # Missing or incomplete: compute it again.
            with contextlib.suppress(OSError, ValueError, TypeError):
                return dict(json.loads(path.read_bytes()))
            result = make()
            write_atomically(path, json.dumps(result).encode())
            return result
    raise HarnessError("The experiment was stopped.")
