"""The SQLite and PostgreSQL specifics behind `chambers_core.database`."""
