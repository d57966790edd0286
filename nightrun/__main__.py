"""`python -m nightrun`."""

from .cli import main

main()
