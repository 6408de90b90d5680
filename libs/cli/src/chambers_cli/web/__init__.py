"""A page, the services and the grpc-web proxy on one origin: what `make web` starts."""
