"""Reads the parts of a Word file into the tree."""
