"""The commands that add, remove, move or reshape whole blocks and rows."""
