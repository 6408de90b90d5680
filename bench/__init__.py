"""Benchmarks. Each module has a `main()` that checks its results and prints a table."""
