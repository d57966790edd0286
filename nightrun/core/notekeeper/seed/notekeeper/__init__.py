"""A small notes service. Each file in features/ adds one feature to it."""
