"""The harness that lets a coding agent work all night with nobody watching. Begin at `night.py`."""
