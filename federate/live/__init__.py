"""Sources that are read when a query runs."""
