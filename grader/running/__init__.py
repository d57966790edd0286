"""Runs an answer in a separate process. The entry point is `runner.py`."""
