"""The `course` command, workspaces, notebooks and the site."""

from nightrun import moved

moved.serve("course")
