"""The audit log, which records every decision and no content."""
