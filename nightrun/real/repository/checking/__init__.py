"""Running the checks of a real repository, when they may be slow or flaky."""
