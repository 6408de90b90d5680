"""Queries on a document's tree: its index, text, labels, comment threads and pending suggestions."""
