"""A coding agent in the model's place: calling it, reading its output for an outage, and keeping that output."""
