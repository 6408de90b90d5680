"""Assigning, exporting and erasing matters, and questions about who has access."""
