"""Erases people for good. `marks` and `sieve` keep them out of every later read of a source."""
