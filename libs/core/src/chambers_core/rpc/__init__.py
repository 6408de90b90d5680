"""gRPC channels, TLS, and the mapping between errors and statuses."""
