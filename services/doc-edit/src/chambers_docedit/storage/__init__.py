"""Stores each document as its original Word file and a log of Yjs updates, and caches the open ones."""
