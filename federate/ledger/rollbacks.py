"""What the build that was rolled back was made from, until another is published."""

from federate.ledger.ledger import Ledger, Transaction, now


def note(transaction: Transaction, intake: str) -> None:
    transaction.execute("INSERT OR REPLACE INTO rollbacks VALUES (?, ?)", [intake, now()])


def time_of(ledger: Ledger, intake: str) -> str | None:
    if not ledger.head().build:
        return None
    with ledger.reading() as transaction:
        found = transaction.execute("SELECT time FROM rollbacks WHERE intake = ?", [intake]).fetchall()
    return str(found[0][0]) if found else None


def clear(transaction: Transaction) -> None:
    transaction.execute("DELETE FROM rollbacks")
