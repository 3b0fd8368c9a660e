"""Copies and compares ledgers' tables, whichever there are."""

from federate.ledger.ledger import Transaction

_DEFINITIONS = """SELECT sql FROM sqlite_master
    WHERE tbl_name = ? AND type IN ('table', 'index') AND sql IS NOT NULL ORDER BY type DESC"""


def copy_tables(source: Transaction, target: Transaction) -> None:
    """The target's rows give way to the source's. Its ids go on from the higher of the two."""
    known = set(tables_of(target))
    for table in known:
        target.execute(f"DELETE FROM {_quoted(table)}")
    for table in tables_of(source):
        if table not in known:
            for (statement,) in source.execute(_DEFINITIONS, [table]):
                target.execute(statement)
        columns = _columns(source, table)
        names, marks = ", ".join(columns), ", ".join("?" * len(columns))
        rows = source.execute(f"SELECT {names} FROM {_quoted(table)}")
        target.executemany(f"INSERT INTO {_quoted(table)} ({names}) VALUES ({marks})", rows)
    continue_ids(source, target)


def continue_ids(source: Transaction, target: Transaction) -> None:
    """An id that either has given out is never given again, since clients may hold it."""
    highest = dict(target.execute("DELETE FROM sqlite_sequence RETURNING name, seq").fetchall())
    for table, last in source.execute("SELECT name, seq FROM sqlite_sequence"):
        highest[table] = max(last, highest.get(table, 0))
    target.executemany("INSERT INTO sqlite_sequence VALUES (?, ?)", highest.items())


def count_lacking(source: Transaction, other: Transaction, table: str, ignored: set[str]) -> int:
    """The rows of `source` that `other` does not have, apart from the `ignored` columns."""
    compared = [name for name in _columns(source, table) if name not in map(_quoted, ignored)]
    query = f"SELECT {', '.join(compared)} FROM {_quoted(table)}"
    theirs = set(map(hash, other.execute(query))) if table in tables_of(other) else set()
    return sum(hash(row) not in theirs for row in source.execute(query))


def tables_of(database: Transaction) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE 'CREATE TABLE %'"
    return [name for (name,) in database.execute(query) if not name.startswith("sqlite_")]


def _columns(database: Transaction, table: str) -> list[str]:
    return [_quoted(name) for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
