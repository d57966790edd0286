"""What the user reads after a run: the status of each feature, the report and the log reader."""
