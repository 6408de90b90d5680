"""Reads, edits, reviews, compares and creates documents. It uses no Yjs, no gRPC and no database."""
