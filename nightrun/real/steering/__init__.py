"""What a person can do to a night: give it a hint, reject a feature, take the work, and clear up."""
