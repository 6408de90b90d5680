"""Formats and prints what the commands report."""
