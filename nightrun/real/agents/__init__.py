"""Runs a coding agent in place of a model. `call.py` makes one call, and `program.py` makes it a step."""
