"""Prompts and traces in Langfuse. Its SDK takes seconds to import, so it loads only if a host is set."""
