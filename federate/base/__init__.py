"""What every stage builds on: ids, arrays, files, threads and time limits."""
