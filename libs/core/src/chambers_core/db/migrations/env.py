"""The Alembic environment that all services share. It runs inside the transaction that `Database` opened."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
