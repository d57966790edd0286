"""The init slot: each window opens with the start-up routine's report."""

from .run import Run
from .shift import start_shift
from .workplace import Workplace


def start_up(run: Run) -> str:
    return start_shift(Workplace(run))
