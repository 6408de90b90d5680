"""Finds the text or the blocks that a command is about."""
