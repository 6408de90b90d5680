"""Matters, their parties, and who may see them."""
