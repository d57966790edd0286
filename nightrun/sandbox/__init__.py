"""The one sandbox, for nights and for the grader. Start with `sandbox.py`, which puts the parts together."""
