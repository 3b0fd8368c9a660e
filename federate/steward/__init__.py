"""What stewards do: decide, push rows, ask why, and review."""
