"""Chooses the seed for grading a class.

Students practise with seed 0, so an answer could be made to pass only with that seed.
"""

import secrets

from ..checks import DEFAULT_SEED


def grading_seed(given: int | None, stored: int | None = None) -> tuple[int, list[str]]:
    """Return the given seed, or else the stored one, or else a new one. Also return notices."""
    practice = f"{DEFAULT_SEED}, which students practise with"
    if given == DEFAULT_SEED:
        return given, [
            f"The seed is {practice}. An answer that stores the expected results could get full points."
        ]
    if given is not None:
        return given, []
    if stored not in (None, DEFAULT_SEED):
        return stored, []
    seed = 1 + secrets.randbelow(10**9)
    if stored is None:
        return seed, []
    advice = f"Students' points may change. To keep the earlier points, pass --seed {DEFAULT_SEED}."
    return seed, [f"The earlier seed was {practice}. So this run uses the new seed {seed}. {advice}"]
