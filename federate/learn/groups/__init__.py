"""From weighed pairs to groups."""
