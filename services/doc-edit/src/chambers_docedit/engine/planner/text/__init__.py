"""Tracked changes within one block: which matches to change, and the steps that record it."""
