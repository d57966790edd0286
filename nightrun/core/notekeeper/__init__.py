"""The material behind `target.py`: notekeeper's skeleton, its 40 patches and their checks.

`seed/` and `patches/` are never imported from here. They are copied into a work tree and run there.
"""
