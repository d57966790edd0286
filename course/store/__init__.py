"""Stores a workspace on disk: progress, histories, backups, and the copies of the labs and notebooks."""
