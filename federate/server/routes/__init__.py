"""The routes, and what only they need."""
