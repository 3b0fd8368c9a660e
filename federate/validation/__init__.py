"""Validation of a snapshot: its records and entities against the shapes, and the reports of that."""
