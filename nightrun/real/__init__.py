"""A night on your own repository, with a real model or a coding agent. Start reading at `harness.py`."""
