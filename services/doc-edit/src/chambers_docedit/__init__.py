"""Turns commands into tracked changes in Yjs documents and Word files."""
