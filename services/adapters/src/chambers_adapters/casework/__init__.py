"""The work on a matter: notes, tasks, key dates, and what agents produce."""
