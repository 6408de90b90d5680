"""Decides every access, and proxies to the adapters."""
