"""The migrations that every database has, and notifications between replicas."""
