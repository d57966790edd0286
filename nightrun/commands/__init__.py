"""The commands of `nightrun`, and the terminal output that they share."""
