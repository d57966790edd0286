"""What the user can do with a night: give a hint, reject a feature, merge the work, and clean up."""
