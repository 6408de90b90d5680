"""Stores threads and runs in the database, so that any replica can resume a run."""
