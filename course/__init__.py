"""The `course` command, workspaces, notebooks and the site."""
