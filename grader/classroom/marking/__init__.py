"""From the checks' points to a final mark: the written answers, their marks and the gradebook."""
