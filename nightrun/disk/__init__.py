"""What outlives a window. Each module reads and writes its files, and knows nothing of a run in progress."""
