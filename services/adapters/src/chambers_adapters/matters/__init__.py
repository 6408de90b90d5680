"""Matters, their parties and files, and who may see them."""
