"""Measure federate beside its peers. Run each from the repository: `python -m benchmarks.NAME`."""
