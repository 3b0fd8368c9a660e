"""Time reading one table from a CSV file, SQLite and PostgreSQL, by the best of three runs.

python -m benchmarks.databases [--people N]
"""

import csv
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import options
from benchmarks.report import figure, table
from benchmarks.timing import timed
from federate.base.process import relax_collector
from federate.config.sources import Source
from federate.sources import read_source
from tests.servers import Database, run_postgresql

COLUMNS = {
    "id": "i",
    "given": "'Given' || i % 5000",
    "family": "'Family' || i % 70000",
    "email": "'person' || i || '@example.org'",
    "phone": "CASE WHEN i % 9 > 0 THEN 4700000000 + i END",
    "born": "CAST({date} AS {date_type})",
    "balance": "CAST(i / 100.0 AS NUMERIC(12, 2))",
    "city": "'City' || i % 300",
}


def fill(database: Database, date_type: str, rows: int) -> None:
    selected = ", ".join(f"{value} AS {name}" for name, value in COLUMNS.items())
    selected = selected.format(date="(1940 + i % 60) || '-03-' || (10 + i % 19)", date_type=date_type)
    numbers = f"WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < {rows})"
    database.execute(f"CREATE TABLE people AS {numbers} SELECT {selected} FROM n")


def read(source: Source, folder: Path, rows: int) -> None:
    parts = read_source(source, folder, COLUMNS, scope="people", base="urn:benchmark:")
    assert sum(len(batch) for part in parts for batch in part.batches) == rows


def main() -> None:
    args = options.parser(__doc__, runs=3).parse_args()
    relax_collector()  # as the command does
    with tempfile.TemporaryDirectory() as name, run_postgresql() as postgresql:
        folder, sqlite = Path(name), Database(f"sqlite:///{name}/people.db")
        fill(sqlite, "TEXT", args.people)
        fill(postgresql, "DATE", args.people)
        with (folder / "people.csv").open("w", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *sqlite.execute("SELECT * FROM people")])
        sources = {
            "CSV": Source(path="people.csv"),
            "SQLite": Source(url=sqlite.url, table="people"),
            "PostgreSQL": Source(url=postgresql.url, table="people"),
        }
        best = {
            kind: min(timed(partial(read, source, folder, args.people)) for _ in range(args.runs))
            for kind, source in sources.items()
        }
    table(f"Reading {args.people:,} rows", list(best), [list(map(figure, best.values()))])


if __name__ == "__main__":
    main()
