"""A coding agent in the model's place. `call.py` makes one call, and `program.py` makes it a step."""
