"""What a run on your own repository needs beyond the course's harness. No lab copies this package."""
