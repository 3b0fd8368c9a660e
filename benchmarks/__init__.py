"""Measure federate beside its peers. From the repository, `python -m benchmarks` runs them all."""
