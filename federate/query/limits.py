"""What one query may take."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from federate.base.database import Database
from federate.base.deadline import Deadline
from federate.errors import LimitError, QueryError
from federate.sparql import algebra as a

MAX_QUERY_BYTES = 1 << 20
MAX_PATTERNS = 500
MAX_OPERATORS = 5000
MAX_VARIABLES = 2000
_ITEMS_TO_AN_OPERATOR = 10  # of an IN list


def check_text(text: str) -> None:
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise QueryError("The query is not UTF-8 text.") from None
    if size > MAX_QUERY_BYTES:
        raise too_large()


def too_large() -> LimitError:
    return LimitError(f"The query is larger than the limit of {MAX_QUERY_BYTES:,} bytes.", 413)


def check_complexity(query: a.Query) -> None:
    """Planning cannot be interrupted, so its input is bounded."""
    patterns = operators = 0
    for node in a.walk(query.select, a.Node):
        if isinstance(node, a.Call):
            operators += len(node.args) if node.name in ("||", "&&", "COALESCE", "CONCAT") else 1
            operators += len(node.args) // _ITEMS_TO_AN_OPERATOR if node.name == "IN" else 0
        elif isinstance(node, a.Select):
            operators += len(node.order)
        elif isinstance(node, a.Optional):
            # With its first triple, it makes one join.
            patterns -= any(isinstance(step, a.Triple) for step in node.pattern.steps)
        elif isinstance(node, a.Path | a.Block):
            patterns += len(node.parts if isinstance(node, a.Path) else node.steps + node.filters)
    if patterns + len(query.template) > MAX_PATTERNS:
        raise LimitError(f"The query has more patterns than the limit of {MAX_PATTERNS}.", 413)
    if len(a.mentioned(query.select)) > MAX_VARIABLES:
        raise LimitError(f"The query has more variables than the limit of {MAX_VARIABLES:,}.", 413)
    if operators > MAX_OPERATORS:
        raise LimitError(f"The query has more operators than the limit of {MAX_OPERATORS:,}.", 413)


def memory_error(limit: int | None) -> LimitError:
    size = f" of {limit / 2**20:,.0f} MiB" if limit else ""
    return LimitError(f"The query passed the memory limit{size}. Narrow it, or raise --memory.")


@contextmanager
def within_limits(cursor: Database, deadline: Deadline, memory: int | None) -> Iterator[None]:
    """Stops the cursor's work at the deadline, and names the limit behind an error of DuckDB's."""
    try:
        with deadline.stopping(cursor.interrupt):
            yield
    except (duckdb.Error, OSError, MemoryError) as error:
        # Midway, Arrow reports DuckDB's errors as its own.
        deadline.check()
        if isinstance(error, duckdb.OutOfMemoryException | MemoryError) or "Out of Memory" in str(error):
            raise memory_error(memory) from None
        if "Overflow" in str(error) or "Out of Range" in str(error):
            raise LimitError("A sum passed the limit of 20 digits before the decimal point.", 400) from None
        if "expression depth" in str(error):
            raise LimitError("The query nests deeper than the limit of the SQL engine.", 413) from None
        raise
