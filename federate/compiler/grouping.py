"""GROUP BY and the aggregates. An error in a group makes all but COUNT and SAMPLE unbound."""

from collections.abc import Callable
from math import prod

from federate.compiler import sql
from federate.compiler.expressions import Expressions
from federate.compiler.numbers import divided_by_integer, promoted
from federate.compiler.ordering import order_keys
from federate.compiler.relations import Relation, renamed
from federate.compiler.scope import Scope
from federate.compiler.terms import named
from federate.compiler.values import DECIMAL, NUMERIC, Kind, Value, chosen, single
from federate.sparql import algebra as a


def grouped(relation: Relation, group: a.Group, expressions: Expressions) -> Relation:
    scope, context = expressions.scope, expressions.scope.context
    keys = {key: relation.get(key).map(scope.column) for key in group.keys}
    by = [column for value in keys.values() for column in value.columns] or [scope.column("1") for _ in keys]
    values, columns = renamed(context, keys)
    after = Scope(context, values)
    names = {"count(*)": context.name()}  # an aggregate, so that no rows still make one group

    # Users sort in a subquery to order a GROUP_CONCAT.
    concatenates = any(aggregate.name == "GROUP_CONCAT" for _, aggregate in group.aggregates)
    order = f" ORDER BY {scope.let('row_number() OVER ()')}" if concatenates and relation.is_ordered else ""

    for variable, aggregate in group.aggregates:
        if aggregate.argument:
            value = expressions.operand(aggregate.argument)
            identity = value.columns
        else:
            value = Value(certain=True)
            identity = [c for v, known in relation.values.items() if not v.is_hidden for c in known.columns]
        counted = sql.TRUE
        plain_count = aggregate.name == "COUNT" and len(value.columns) == 1
        if aggregate.distinct and not plain_count and aggregate.name not in ("MIN", "MAX", "SAMPLE"):
            partition = ", ".join([*by, *identity]) or "true"
            counted = scope.let(f"(row_number() OVER (PARTITION BY {partition}{order}) = 1)")

        def total(call: str, condition: str = sql.TRUE, counted: str = counted) -> str:
            wanted = sql.all_of([counted, condition])
            call += f" FILTER ({wanted})" if wanted != sql.TRUE else ""
            return names.setdefault(call, context.name())

        after.values[variable] = after.share(_aggregated(scope, after, aggregate, value, total, order))

    columns += [f"{call} AS {name}" for call, name in names.items()]
    grouping = f" GROUP BY {', '.join(by)}" if by else ""
    rows = min(relation.rows, prod(map(relation.spread, keys)))
    return Relation(f"({relation.computed(scope).select(columns)}{grouping})", {}, rows).computed(after)


def _aggregated(
    scope: Scope, after: Scope, aggregate: a.Aggregate, value: Value, total: Callable[..., str], order: str
) -> Value:
    name = aggregate.name
    if name == "COUNT":
        if aggregate.distinct and len(value.columns) == 1:
            return single(Kind.INTEGER, total(f"count(DISTINCT {value.columns[0]})"), certain=True)
        return single(Kind.INTEGER, total("count(*)", value.bound), certain=True)
    if name in ("SUM", "AVG"):
        return _summed(after, name, value, total)
    if name == "GROUP_CONCAT":
        text = scope.let(named(scope, value).lexical)
        joined = total(f"string_agg({text}, {scope.context.bind(aggregate.separator)}{order})")
        return single(Kind.STRING, f"coalesce({joined}, '')").where(
            f"{total(f'count({text})')} = {total('count(*)')}"
        )

    keys = order_keys(scope.context, value)
    function = "max" if name == "MAX" else "min"
    if keys == value.columns and len(keys) == 1:
        result = value.uncertain().map(lambda column: total(f"{function}({column})"))
    else:
        # Every column must come from one row, so the columns themselves settle a tie.
        key = ", ".join(f"{column}, 'ASC NULLS FIRST'" for column in [*keys, *value.columns])
        ranked = scope.let(f"create_sort_key({key})") if keys else ""
        result = value.uncertain().map(
            lambda column: total(f"arg_{function}_null({column}, {ranked})", value.bound)
        )
    complete = name == "SAMPLE" or value.certain
    return result if complete else result.where(f"{total('count(*)', value.bound)} = {total('count(*)')}")


def _summed(after: Scope, name: str, value: Value, total: Callable[..., str]) -> Value:
    """The sum has the widest numeric kind in its group, and is the integer 0 for no rows."""
    count = total("count(*)")
    branches = []
    numbers = sorted(value.only(*NUMERIC), key=lambda number: NUMERIC.index(number.kind))
    for widest, number in enumerate(numbers, 1):
        kind, included = number.kind, numbers[:widest]
        term = sql.coalesce(promoted(part, kind) for part in included)
        sum_ = total(f"sum({term})")
        if name == "AVG" and kind in (Kind.INTEGER, Kind.DECIMAL):
            kind, result = Kind.DECIMAL, divided_by_integer(f"{sum_}::{DECIMAL}", count)
        else:
            result = f"({sum_}{f' / {count}' if name == 'AVG' else ''})::{kind.sql_type}"
        every = value.certain and len(value.variants) == 1
        covers = sql.TRUE if every else f"{total(f'count({term})')} = {count}"
        branches.append((covers, single(kind, f"TRY({result})")))
    return chosen(after.context, [(f"{count} = 0", single(Kind.INTEGER, "0::BIGINT")), *branches])
