"""Files as people save them: tables, the names inside archives, and written answers."""
