"""Workbooks, read as numbered rows."""
