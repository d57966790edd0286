"""The frozen core: the same bytes in every lab."""
