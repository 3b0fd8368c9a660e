"""A build, from reading the sources to publishing. `making.py` is its outline."""
