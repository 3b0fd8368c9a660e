"""Small pieces of SQL that stay short when there is nothing to choose between."""

from collections.abc import Iterable, Sequence

TRUE, FALSE, ERROR = "true", "false", "NULL::BOOLEAN"


def all_of(conditions: Iterable[str]) -> str:
    kept = list(dict.fromkeys(condition for condition in conditions if condition != TRUE))
    return FALSE if FALSE in kept else _joined(kept, " AND ", TRUE)


def any_of(conditions: Iterable[str]) -> str:
    kept = list(dict.fromkeys(condition for condition in conditions if condition != FALSE))
    return TRUE if TRUE in kept else _joined(kept, " OR ", FALSE)


def negated(condition: str) -> str:
    return {TRUE: FALSE, FALSE: TRUE}.get(condition, f"(NOT {condition})")


def coalesce(options: Iterable[str], sql_type: str = "VARCHAR") -> str:
    kept = list(dict.fromkeys(option for option in options if not option.startswith("NULL::")))
    return f"coalesce({', '.join(kept)})" if len(kept) > 1 else kept[0] if kept else f"NULL::{sql_type}"


def case(branches: Sequence[tuple[str, str]]) -> str:
    """The result of the first branch whose condition holds. There is at least one branch."""
    if branches[0][0] == TRUE:
        return branches[0][1]
    return f"CASE {' '.join(f'WHEN {test} THEN {result}' for test, result in branches)} END"


def when(condition: str, result: str) -> str:
    return case([(condition, result)])


def quoted(text: str) -> str:
    """A literal for federate's own constants and paths. Users' values are bound instead."""
    return "'" + text.replace("'", "''") + "'"


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {quoted(pattern)})"


def _joined(conditions: list[str], operator: str, empty: str) -> str:
    return f"({operator.join(conditions)})" if len(conditions) > 1 else conditions[0] if conditions else empty
