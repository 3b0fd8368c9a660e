"""Tables as files for people: CSV, Parquet and Excel."""
