"""Writes the tree back into the parts of a Word file."""
