"""Scenarios of legal work for Lawrence, scored by mechanical checks."""
