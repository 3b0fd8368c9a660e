"""Projection, DISTINCT, ORDER BY, OFFSET and LIMIT."""

from collections.abc import Callable
from dataclasses import replace

from federate.compiler.context import Context
from federate.compiler.expressions import Expressions
from federate.compiler.ordering import order_keys
from federate.compiler.relations import Relation, sealed
from federate.sparql import algebra as a

# A smaller LIMIT without an OFFSET or an order is a glance at the data, and stops at its first rows.
SMALLEST_PAGE = 100
_MOST_TO_SORT = 10**8


def selected(
    context: Context,
    relation: Relation,
    select: a.Select,
    expressions_over: Callable[[Relation], Expressions],
) -> Relation:
    hides_keys = not a.mentioned(select.order) <= set(select.variables)
    if select.distinct and not hides_keys:
        relation = sealed(context, replace(relation, is_ordered=False).keeping(select.variables), "DISTINCT ")
    expressions = expressions_over(relation)
    keys = [
        (key, "DESC NULLS LAST" if descending else "ASC NULLS FIRST")
        for expression, descending in select.order
        for key in order_keys(context, expressions.operand(expression))
    ]
    is_sliced = select.limit is not None or select.offset > 0
    if is_sliced and _needs_total_order(relation, select):
        keys += [
            (column, "ASC") for variable in select.variables for column in relation.get(variable).columns
        ]
    order = ", ".join(f"{expressions.scope.column(key)} {direction}" for key, direction in keys)
    suffix = order = order and f" ORDER BY {order}"

    relation = relation.computed(expressions.scope).keeping(select.variables)
    if select.distinct and hides_keys:
        columns = ", ".join(column for value in relation.values.values() for column in value.columns)
        suffix = f" QUALIFY row_number() OVER (PARTITION BY {columns or 'true'}{order}) = 1{order}"
    if is_sliced:
        suffix += f" LIMIT {'ALL' if select.limit is None else select.limit} OFFSET {select.offset}"
        relation = replace(relation, rows=min(relation.rows, select.limit or relation.rows))
    relation = replace(relation, is_ordered=relation.is_ordered or bool(select.order))
    return sealed(context, relation, suffix=suffix) if suffix else relation


def is_glance(select: a.Select) -> bool:
    """Whether it asks for any few solutions, and those over a part of the data hold over all of it."""
    if select.order or select.offset or select.limit is None or select.limit >= SMALLEST_PAGE:
        return False
    return not any(
        isinstance(node, a.Optional | a.Minus | a.Exists | a.Group)
        or (isinstance(node, a.Select) and (node.offset or node.limit is not None))
        for node in a.walk(select.pattern, a.Node)
    )


def _needs_total_order(relation: Relation, select: a.Select) -> bool:
    """Joins and groups give their rows in another order each time, so pages would overlap and miss rows."""
    if select.order:
        return True
    is_page = select.offset > 0 or (select.limit or 0) >= SMALLEST_PAGE
    is_shuffled = any(word in relation.source for word in (" JOIN ", " GROUP BY ", "DISTINCT ", " UNION "))
    return is_page and is_shuffled and not relation.is_ordered and relation.rows < _MOST_TO_SORT
