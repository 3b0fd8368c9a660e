"""The share of true pairs that `dedupe --id id` compares: `python -m benchmarks.candidates TRUTH FILE...`."""

import sys
from pathlib import Path

import duckdb
import pyarrow as pa

from federate.deduping.locations import locate
from federate.deduping.options import Options
from federate.deduping.running import run
from federate.partitions.workers import UNBOUNDED

# Rows that read the same are compared once, so pairs go by their profiles.
RECALL = """
WITH labelled AS (
    FROM (SELECT *, row_number() OVER () AS place FROM rows)
    JOIN read_csv($truth, all_varchar = true) USING (source, id)
), true_pairs AS (
    SELECT least(x.profile, y.profile) AS a, greatest(x.profile, y.profile) AS b
    FROM labelled x JOIN labelled y ON x.entity = y.entity AND x.place < y.place
), compared AS (SELECT DISTINCT least(a, b) AS a, greatest(a, b) AS b, true AS is_compared FROM candidates)
SELECT count(is_compared), count(*) FROM true_pairs LEFT JOIN compared USING (a, b)
"""


def main(truth: str, *files: str) -> None:
    options = Options.of({"id": "id"})
    given = [location for file in files for location in locate(file, options, Path())]
    outcome = run(given, options, UNBOUNDED, lambda _: None)
    matcher, written = outcome.grouped.matcher, outcome.table()
    a, b = (matcher.profiles[end] for end in matcher.candidates())
    with duckdb.connect() as database:
        database.register("candidates", pa.table({"a": a, "b": b}))
        database.register(
            "rows", pa.table({"source": written["_source"], "id": written["id"], "profile": matcher.profiles})
        )
        [(found, true)] = database.execute(RECALL, {"truth": truth}).fetchall()
    report = outcome.report
    print(
        f"federate compared {report.comparisons:,} of {report.all_pairs:,} pairs, with {found:,} of the "
        f"{true:,} true ones: a candidate recall of {found / true:.4f}."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
