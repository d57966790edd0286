"""Grading a class: reading hand-ins, checking each answer in a sandbox, and writing the results."""
