"""The eight mechanisms, each in a module that is named after the slot that it fills."""
