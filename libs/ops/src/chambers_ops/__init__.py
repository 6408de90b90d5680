"""Runs all the services on one machine, and backs up and restores their data."""
