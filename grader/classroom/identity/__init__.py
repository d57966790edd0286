"""Identifies the student who made each submission.

A doubtful submission stays unmatched, and the submissions of two people are never merged.
"""
