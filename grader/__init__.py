"""Assembling labs, running their checks and mutants, and grading a class."""

from nightrun import moved

moved.serve("grader")
