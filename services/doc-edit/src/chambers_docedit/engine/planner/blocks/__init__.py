"""Tracked changes to whole blocks, rows and tables, and the building of new ones from Markdown."""
