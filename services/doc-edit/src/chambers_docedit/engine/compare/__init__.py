"""Compares two Word files. The result is the first file, with tracked changes that lead to the second."""
