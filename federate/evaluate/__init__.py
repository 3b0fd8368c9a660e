"""Scores entities, or the groups of a deduplicated file, against the truth."""
