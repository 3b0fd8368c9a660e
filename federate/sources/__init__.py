"""Adapters: each reads one kind of source into Arrow batches of strings."""
