"""The Gradescope autograder: the zip file that an instructor uploads, and the program inside it."""
