"""Runs all the services on one machine, and backs up and restores their data.

The `chambers` command calls this package. It may import the services, and no service imports it.
"""
