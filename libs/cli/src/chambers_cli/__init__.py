"""The `chambers` command. It parses arguments, calls a library or a service, and prints the results."""
