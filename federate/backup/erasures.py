"""Takes out of an older backup what the erasures' marks cannot find: people in notes and in cells.

Their values are gone, so nothing can be searched for. Only what the present ledger still has is kept.
"""

from federate.erasing.verdicts import NOTES
from federate.ledger.erasures import has_erased_since
from federate.ledger.ledger import Transaction
from federate.ledger.scrubbing import ERASED


def drop_unchecked(present: Transaction, restored: Transaction) -> list[str]:
    """Before the marks are carried over. Gives warnings."""
    if not has_erased_since(present, restored):
        return []
    notes, rows = _clear_notes(present, restored), _follow_pushes(present, restored)
    return [
        f"People erased since the backup stay erased. For that, {notes:,} note(s) were cleared, and "
        f"{rows:,} pushed key(s) stay as they are now. The backup's file still holds those people."
    ]


def _clear_notes(present: Transaction, restored: Transaction) -> int:
    count = 0
    for table, column in NOTES:
        query = f"SELECT id, {column} FROM {table} WHERE {column} NOT IN ('', ?)"
        unknown = set(restored.execute(query, [ERASED])) - set(present.execute(query, [ERASED]))
        cleared = [(ERASED, number) for number, _ in unknown]
        restored.executemany(f"UPDATE {table} SET {column} = ? WHERE id = ?", cleared)
        count += len(cleared)
    return count


def _follow_pushes(present: Transaction, restored: Transaction) -> int:
    query, one = "SELECT source, key, rows FROM pushes", "pushes WHERE (source, key) = (?, ?)"
    keys = [row[:2] for row in set(restored.execute(query)) - set(present.execute(query))]
    for key in keys:
        restored.execute(f"DELETE FROM {one}", key)
        for row in present.execute(f"SELECT * FROM {one}", key):
            restored.execute(f"INSERT INTO pushes VALUES ({', '.join('?' * len(row))})", row)
    return len(keys)
