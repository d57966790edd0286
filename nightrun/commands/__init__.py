"""Every command of `nightrun`, and the terminal that they share."""
