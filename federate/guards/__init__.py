"""Holds a refresh that looks like an accident, and tells what one would change."""
