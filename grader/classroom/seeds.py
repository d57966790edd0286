"""The seed that a class is graded with. Students practise with seed 0, so an answer can be fitted to that."""

import secrets

from ..checks import DEFAULT_SEED


def grading_seed(given: int | None, stored: int | None = None) -> tuple[int, list[str]]:
    """Return the given seed, or else the stored one, or else a new one. Also return notices."""
    practice = f"{DEFAULT_SEED}, which students practise with"
    if given == DEFAULT_SEED:
        return given, [
            f"The seed is {practice}. An answer that only looks up its results can get full marks."
        ]
    if given is not None:
        return given, []
    if stored not in (None, DEFAULT_SEED):
        return stored, []
    seed = 1 + secrets.randbelow(10**9)
    if stored is None:
        return seed, []
    advice = f"Marks may differ. To keep the earlier ones, give --seed {DEFAULT_SEED}."
    return seed, [f"The earlier seed was {practice}, so the seed is now {seed}. {advice}"]
