"""Running an answer, in a process of its own. `runner.py` is the way in."""
