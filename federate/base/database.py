"""DuckDB connections, set up the same way everywhere."""

from pathlib import Path

import duckdb

Database = duckdb.DuckDBPyConnection


def connect(spill_folder: Path | None = None) -> Database:
    """An in-memory database that downloads nothing, and spills only into the given folder."""
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(spill_folder or ""),
        }
    )
    database.execute("SET enable_progress_bar = false")
    return database
