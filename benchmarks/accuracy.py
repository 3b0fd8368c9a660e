"""Score the workload's entities against its truth, by pairs of person rows."""

from pathlib import Path

import duckdb

# The truth names rows and the export names IRIs, so this mints each row's IRI as the mappings do.
PAIRS = """
WITH tax_ids AS (
    SELECT 'hr' AS source, id, tax_id FROM read_csv($hr, all_varchar = true)
    UNION ALL
    SELECT 'billing', id, replace(tax_id, '-', '') FROM read_csv($billing, all_varchar = true)
), truth AS (
    SELECT source, entity AS person, 'https://example.org/' || coalesce(
        'person/' || sha256(tax_id), replace(source, 'authors', 'author') || '/' || id) AS iri
    FROM read_csv($truth, all_varchar = true) LEFT JOIN tax_ids USING (source, id)
), scored AS (
    SELECT person, entity FROM truth LEFT JOIN read_csv($members, all_varchar = true) USING (source, iri)
)
SELECT
    (SELECT count(*) FROM scored WHERE entity IS NULL),
    (SELECT sum(n * (n - 1) // 2) FROM (SELECT count(*) AS n FROM scored GROUP BY person, entity)),
    (SELECT sum(n * (n - 1) // 2) FROM (SELECT count(*) AS n FROM scored GROUP BY entity)),
    (SELECT sum(n * (n - 1) // 2) FROM (SELECT count(*) AS n FROM scored GROUP BY person))
"""


def pairwise_scores(data: Path, members: Path) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    files = {name: str(data / f"{name}.csv") for name in ("hr", "billing", "truth")}
    [(missing, right, found, true)] = duckdb.execute(PAIRS, {**files, "members": str(members)}).fetchall()
    if missing:
        raise SystemExit(f"{missing:,} rows of the truth have no record in {members}")
    return right / found, right / true, 2 * right / (found + true)
