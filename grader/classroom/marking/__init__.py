"""Handles the written answers and their marks, and writes the final marks to the gradebook."""
