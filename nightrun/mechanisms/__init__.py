"""The eight mechanisms, each under the name of the slot that it fills."""
