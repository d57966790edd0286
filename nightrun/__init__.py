"""The harness that lets a coding agent work all night with nobody watching. Begin at `night.py`."""

from . import moved

moved.serve("nightrun", imported_as=__name__)  # in a lab, the name is `harness`
