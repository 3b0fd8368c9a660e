"""The rows that the matcher is given, and the records that it makes of them."""
