"""Runs the grader in the reader's browser, under Pyodide, with replacements for git and processes."""
