"""A federation at a glance: its sources, its rules, and what they have made of the records."""
