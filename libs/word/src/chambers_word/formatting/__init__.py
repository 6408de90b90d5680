"""Formatting: run and paragraph properties, styles, and list numbering."""
