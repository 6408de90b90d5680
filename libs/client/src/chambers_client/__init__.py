"""Run agents from another backend service. This package does not import the runtime."""

from chambers_client.client import Approver, Chambers, Result, Unfinished

__all__ = ["Approver", "Chambers", "Result", "Unfinished"]
