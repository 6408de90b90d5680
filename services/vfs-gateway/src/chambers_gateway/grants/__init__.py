"""Run grants: their terms, how they are issued, and what each thread has touched."""
