"""federation.toml as typed values."""
