"""The course's night: the scripted model builds notekeeper. The loop and the mechanisms know neither."""
