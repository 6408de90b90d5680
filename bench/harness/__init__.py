"""Test data, servers and timers that the benchmarks share."""
