"""Matters, and who may see them."""
