"""A supplied file, in an early edition."""
