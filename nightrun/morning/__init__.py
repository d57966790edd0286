"""What a person reads afterwards: where each feature stands, the timeline and the report."""
