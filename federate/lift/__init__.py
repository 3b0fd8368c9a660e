"""From a source and its mapping to that source's statements."""
