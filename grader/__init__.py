"""Assembling labs, running their checks and mutants, and grading a class."""
