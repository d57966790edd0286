"""What a workspace keeps on disk: progress, backups, and its copies of the labs and notebooks."""
