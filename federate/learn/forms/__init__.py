"""The normal form of each kind of value. Every reader maps an Arrow array of text to another."""
