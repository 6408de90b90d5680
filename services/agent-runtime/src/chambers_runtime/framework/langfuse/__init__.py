"""Prompts and traces in Langfuse. Its SDK takes seconds to import, and loads only if a host is configured."""
