"""A run and its steps: the operations that the loop calls, and the slots that the operations call."""
