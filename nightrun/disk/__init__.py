"""The files that remain when a window ends.

Each module reads and writes its own files, and knows nothing about a run in progress.
"""
