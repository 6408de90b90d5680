"""Stubs generated from the contracts in protos/."""
