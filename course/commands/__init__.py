"""One module for each command of `course`, and what they share: arguments and the terminal."""
