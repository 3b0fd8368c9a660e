"""Work in partitions: within a memory limit on one machine, or on Spark."""
