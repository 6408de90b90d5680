"""Tracked changes within one block: which matches to change, the word diff, and the steps that record it."""
