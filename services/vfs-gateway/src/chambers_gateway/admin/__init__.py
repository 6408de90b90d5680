"""Calls for admins: assigning, exporting and erasing matters, and reviewing decisions."""
