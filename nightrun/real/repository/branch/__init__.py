"""What the commits of the branch say: whose work each is, which of it the user has, and how to undo it."""
