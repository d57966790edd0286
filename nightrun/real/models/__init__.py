"""A hosted or local model in the scripted model's place, whichever provider serves it."""
