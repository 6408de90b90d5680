"""Local mode: every service on loopback, with SQLite and keys in one folder."""
