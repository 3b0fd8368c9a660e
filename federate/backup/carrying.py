"""What a restore must not undo, and what else it would."""

from federate.backup.tables import continue_ids, count_lacking, tables_of
from federate.ledger.ledger import Transaction, head_of

# These follow from the other tables and the sources, or are carried over.
_NEVER_LOST = {"head", "patches", "members", "names", "pairs", "settled", "changed", "proposed"}
_NEVER_LOST |= {"tokens", "revoked"}
_REWRITTEN_BY_BUILDS = {"version", "seen"}


def writes_lost(present: Transaction, restored: Transaction) -> dict[str, int]:
    """By table, the rows that are new or changed since the backup."""
    counts = {
        table: count_lacking(present, restored, table, _REWRITTEN_BY_BUILDS)
        for table in tables_of(present)
        if table not in _NEVER_LOST
    }
    return {table: count for table, count in counts.items() if count}


def carry_over(present: Transaction, restored: Transaction) -> None:
    """Access stays as it is now, and ids and versions only ever rise."""
    restored.executemany("INSERT OR IGNORE INTO revoked VALUES (?)", present.execute("SELECT * FROM revoked"))
    restored.executemany(
        "INSERT OR REPLACE INTO tokens VALUES (?, ?, ?, ?)", present.execute("SELECT * FROM tokens")
    )
    restored.execute("DELETE FROM tokens WHERE digest IN (SELECT digest FROM revoked)")
    restored.execute("UPDATE head SET version = max(version, ?)", [head_of(present).version])
    continue_ids(present, restored)
