"""A coding agent in the model's place: calling it, noticing an outage, and keeping its output."""
