"""Concurrency limits, background tasks and worker processes."""
