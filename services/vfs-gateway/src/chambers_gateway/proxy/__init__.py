"""Finds each namespace's adapter, and forwards allowed calls to it."""
