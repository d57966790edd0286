"""Keeps the files in `translations/` in step with the English. docs/authors.md describes how to translate."""
