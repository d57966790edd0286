"""What an agent program prints: reading it for word of an outage, and keeping it for `nightrun log`."""
