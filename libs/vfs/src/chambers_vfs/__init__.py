"""Paths, ops and scopes, the gateway's client, and the adapter kit."""
