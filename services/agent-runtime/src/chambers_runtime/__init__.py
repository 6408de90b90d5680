"""Runs agents and streams what they say."""
