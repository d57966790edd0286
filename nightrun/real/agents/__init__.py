"""A coding agent in the model's place. `program.py` makes its calls into steps, and `call.py` makes one call."""
