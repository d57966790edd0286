"""Assembles labs, runs their checks and mutants, and grades a class."""
