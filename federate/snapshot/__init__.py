"""A build on disk: written once, published in one step, and then only read."""
