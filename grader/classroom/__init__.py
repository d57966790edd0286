"""Grades a class: reads the submissions, checks each answer in a sandbox, and writes the results."""
