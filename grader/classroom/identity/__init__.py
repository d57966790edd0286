"""Whose hand-in is it? A doubtful one is given to nobody, and two people's are never merged."""
