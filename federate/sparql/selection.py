"""Puts the clauses of a SELECT in the order in which they apply, and checks their scopes."""

from dataclasses import dataclass, field

from federate.sparql import algebra as a
from federate.sparql.tokens import Cursor


@dataclass
class Clauses:
    distinct: bool = False
    projection: list[a.Var | a.Bind] = field(default_factory=list)  # empty for `*`
    where: a.Block = field(default_factory=a.Block)
    keys: list[a.Var | a.Bind] = field(default_factory=list)
    having: list[a.Expression] = field(default_factory=list)
    order: list[tuple[a.Expression, bool]] = field(default_factory=list)
    slice: dict[str, int] = field(default_factory=dict)
    values: a.Values | None = None


def selection(clauses: Clauses, cursor: Cursor, star: bool) -> a.Select:
    """`star` says that an empty projection was written as `*`, which grouping forbids."""
    aggregates: dict[a.Aggregate, a.Var] = {}

    def name_aggregate(node: object) -> object:
        if isinstance(node, a.Aggregate):
            return aggregates.setdefault(node, cursor.hidden_variable())
        return node if isinstance(node, a.Exists) else None

    projection, having, order = a.transform(
        (tuple(clauses.projection), tuple(clauses.having), tuple(clauses.order)), name_aggregate
    )
    pattern = clauses.where
    grouped = bool(clauses.keys or aggregates)
    if grouped:
        if star and not projection:
            cursor.fail("SELECT * cannot be grouped. List the variables.")
        keys = tuple(dict.fromkeys(map(_variable, clauses.keys)))
        named = tuple((variable, aggregate) for aggregate, variable in aggregates.items())
        pattern = a.Block((a.Group(_extended(pattern, clauses.keys, cursor), keys, named),))
    if having:
        pattern = a.Block((pattern,), having)
    if clauses.values:
        pattern = a.Block((pattern, clauses.values))

    known = set(a.in_scope(pattern))
    for item in projection if grouped else ():
        used = a.transform(item.expression if isinstance(item, a.Bind) else item, _without_exists)
        for variable in a.mentioned(used) - known:
            cursor.fail(f"?{variable.name} is selected but not grouped. Add it to GROUP BY, or aggregate it.")
        known.add(_variable(item))

    visible = a.visible(pattern)
    return a.Select(
        _extended(pattern, list(projection), cursor),
        tuple(dict.fromkeys(map(_variable, projection or visible))),
        order,
        clauses.distinct,
        clauses.slice.get("OFFSET", 0),
        clauses.slice.get("LIMIT"),
    )


def _variable(item: a.Var | a.Bind) -> a.Var:
    return item.variable if isinstance(item, a.Bind) else item


def _without_exists(node: object) -> tuple[()] | None:
    return () if isinstance(node, a.Exists) else None


def _extended(pattern: a.Block, items: list[a.Var | a.Bind], cursor: Cursor) -> a.Block:
    binds = [item for item in items if isinstance(item, a.Bind)]
    bound = set(a.in_scope(pattern))
    for bind in binds:
        if bind.variable in bound:
            cursor.fail(f"?{bind.variable.name} is already bound. AS needs a new variable.")
        bound.add(bind.variable)
    return a.Block((pattern, *binds)) if binds else pattern
