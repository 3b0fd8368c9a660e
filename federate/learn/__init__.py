"""Matching without rules: a model that is learned from the records alone."""
