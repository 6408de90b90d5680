"""Scores Lawrence on scenarios of legal work, with checks that need no model.

`scenarios` defines the work and its checks, and `runner` runs one scenario against running services.
Only `chambers eval` imports this package.
"""
