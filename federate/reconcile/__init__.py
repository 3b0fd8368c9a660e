"""The Reconciliation Service API 0.2, without its HTTP. `reconciling.py` is the outline of a batch."""
