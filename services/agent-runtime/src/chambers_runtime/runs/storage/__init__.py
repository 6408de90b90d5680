"""Threads and runs in the database, from which any replica can take a run up."""
