"""One module for each `course` command, and the shared code for arguments and terminal output."""
