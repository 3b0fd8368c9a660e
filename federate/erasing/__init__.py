"""Finds all that is held about some people, and erases it. `running.py` is the outline."""
