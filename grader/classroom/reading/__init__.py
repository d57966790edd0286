"""Reads tables, file names in archives and written answers, in the many forms in which people save them."""
