"""How good each source's data is, and what becomes of the records that fail their shapes."""
