"""`python -m course`."""

from .cli import main

main()
