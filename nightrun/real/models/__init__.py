"""Runs a hosted or local model, from any provider, in place of the course's scripted model."""
