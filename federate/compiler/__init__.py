"""Turns the algebra into DuckDB SQL, for mappings, LinkMap paths and queries alike."""
