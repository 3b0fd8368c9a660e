"""Solutions as a SQL source, and the ways to combine them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from federate.compiler import sql
from federate.compiler.comparisons import same_term
from federate.compiler.context import Context, checked_length
from federate.compiler.scope import Scope
from federate.compiler.values import UNBOUND, Value, aligned, either
from federate.sparql.algebra import Var

# Compiles the further condition of a join, over the variables of both sides.
Condition = Callable[[Scope], str]


@dataclass(frozen=True)
class Relation:
    source: str  # anything that can follow FROM
    values: Mapping[Var, Value]
    rows: float = 1  # an estimate, like `distinct`
    distinct: Mapping[Var, float] = field(default_factory=dict)
    is_ordered: bool = False  # by an ORDER BY that no join has undone

    def get(self, variable: Var) -> Value:
        return self.values.get(variable, UNBOUND)

    def spread(self, variable: Var) -> float:
        return max(1, min(self.rows, self.distinct.get(variable, self.rows)))

    def certain(self) -> set[Var]:
        return {variable for variable, value in self.values.items() if value.certain}

    def keeping(self, variables: Iterable[Var]) -> "Relation":
        return replace(self, values={v: self.values[v] for v in variables if v in self.values})

    def select(self, columns: Iterable[str], prefix: str = "") -> str:
        return checked_length(f"SELECT {prefix}{', '.join(columns) or 'true'} FROM {self.source}")

    def where(self, condition: str, share: float = 1) -> "Relation":
        if condition == sql.TRUE:
            return self
        return replace(self, source=f"({self.select('*')} WHERE {condition})", rows=self.rows * share)

    def computed(self, scope: Scope) -> "Relation":
        return replace(self, source=scope.over(self.source), values=scope.values)


UNIT = Relation("(SELECT true)", {})


def renamed(context: Context, values: Mapping[Var, Value]) -> tuple[dict[Var, Value], list[str]]:
    """The values under fresh column names, and the select list that gives them those."""
    columns: list[str] = []

    def rename(column: str) -> str:
        name = context.name()
        columns.append(f"{column} AS {name}")
        return name

    return {variable: value.map(rename) for variable, value in values.items()}, columns


def sealed(context: Context, relation: Relation, prefix: str = "", suffix: str = "") -> Relation:
    """The relation with nothing but its variables, each in columns of its own."""
    values, columns = renamed(context, relation.values)
    return replace(relation, source=f"({relation.select(columns, prefix)}{suffix})", values=values)


def union(context: Context, branches: Sequence[Relation], operator: str = "UNION ALL") -> Relation:
    variables = list(dict.fromkeys(variable for branch in branches for variable in branch.values))
    alike = {
        variable: aligned(context, [branch.get(variable) for branch in branches]) for variable in variables
    }
    first = {
        v: Value(values[0].variants, all(value.certain for value in values)) for v, values in alike.items()
    }
    values, columns = renamed(context, first)
    selects = [branches[0].select(columns)]
    for index, branch in enumerate(branches[1:], 1):
        selects.append(branch.select(column for v in variables for column in alike[v][index].columns))
    return Relation(f"({_balanced(selects, operator)})", values, sum(branch.rows for branch in branches))


def joined_rows(left: Relation, right: Relation) -> float:
    spreads = [max(left.spread(v), right.spread(v)) for v in left.values if v in right.values]
    return left.rows * right.rows / max(spreads, default=1)


def join(context: Context, left: Relation, right: Relation) -> Relation:
    if left is UNIT or right is UNIT:
        return right if left is UNIT else left
    for one, other in ((left, right), (right, left)):
        if key := _unsure_key(one, other, either_side=True):
            return _split_on_bound(context, one, key, partial(join, context, right=other))
    # DuckDB builds its hash table from the right side.
    probe, build = sorted((left, right), key=lambda relation: -relation.rows)
    source = f"({probe.source} JOIN {build.source} ON {compatible(context, probe.values, build.values)})"
    distinct = {
        v: min(r.spread(v) for r in (left, right) if v in r.values) for v in {**left.values, **right.values}
    }
    return Relation(source, merged(context, left.values, right.values), joined_rows(left, right), distinct)


def left_join(context: Context, left: Relation, right: Relation, condition: Condition) -> Relation:
    if key := _unsure_key(left, right):
        return _split_on_bound(context, left, key, lambda part: left_join(context, part, right, condition))
    if not all(re.fullmatch(r"c\d+", column) for value in right.values.values() for column in value.columns):
        right = sealed(context, right)  # or else its constants would survive a failed match
    test = matching(context, left.values, right, condition)
    optional = {variable: value.uncertain() for variable, value in right.values.items()}
    rows = max(left.rows, joined_rows(left, right))
    source = f"({left.source} LEFT JOIN {right.source} ON {test})"
    if left.rows < right.rows:
        source = f"({right.source} RIGHT JOIN {left.source} ON {test})"
    return Relation(source, merged(context, left.values, optional), rows, left.distinct)


def semi_join(
    context: Context, left: Relation, right: Relation, condition: Condition, keep: bool
) -> Relation:
    """The solutions of `left` that have a match in `right`, or those that have none."""
    if key := _unsure_key(left, right):
        return _split_on_bound(
            context, left, key, lambda part: semi_join(context, part, right, condition, keep)
        )
    test = matching(context, left.values, right, condition)
    fan_out = joined_rows(left, right) / max(1, left.rows)
    if not keep and left.rows * 4 < right.rows and fan_out < 4:
        # The same, with the hash table built from the small side.
        mark = context.name()
        unmatched = f"({right.select(['*', f'true AS {mark}'])}) RIGHT JOIN {left.source} ON {test}"
        return replace(left, source=unmatched, is_ordered=False).where(f"{mark} IS NULL", 0.5)
    source = f"({left.source} {'SEMI' if keep else 'ANTI'} JOIN {right.source} ON {test})"
    return replace(left, source=source, rows=left.rows / 2, is_ordered=False)


def minus(context: Context, left: Relation, right: Relation) -> Relation:
    if key := _unsure_key(left, right):
        return _split_on_bound(context, left, key, lambda part: minus(context, part, right))
    overlap = sql.any_of(sql.all_of([value.bound, right.get(v).bound]) for v, value in left.values.items())
    return left if overlap == sql.FALSE else semi_join(context, left, right, lambda _: overlap, keep=False)


def matching(context: Context, left: Mapping[Var, Value], right: Relation, condition: Condition) -> str:
    scope = Scope(context, merged(context, left, right.values), inline=True)
    return sql.all_of([compatible(context, left, right.values), condition(scope)])


def compatible(context: Context, left: Mapping[Var, Value], right: Mapping[Var, Value]) -> str:
    return sql.all_of(
        sql.any_of([sql.negated(x.bound), sql.negated(y.bound), same_term(context, x, y)])
        for variable, x in left.items()
        if (y := right.get(variable))
    )


def merged(context: Context, left: Mapping[Var, Value], right: Mapping[Var, Value]) -> dict[Var, Value]:
    values = {**left, **right}
    for variable in left.keys() & right.keys():
        x, y = left[variable], right[variable]
        if x.certain or y.certain:
            values[variable] = min((x, y), key=_cost)
        else:
            values[variable] = either(context, [x, y])
    return values


def _cost(value: Value) -> tuple[bool, int, bool]:
    return not value.certain, len(value.columns), not any(variant.encoded for variant in value.variants)


def _unsure_key(relation: Relation, other: Relation, either_side: bool = False) -> Var | None:
    """A variable to join on that may be unbound, if there is none that is bound on both sides."""
    if relation.certain() & other.certain():
        return None
    unsure = [v for v, value in relation.values.items() if value.variants and not value.certain]
    keys = [v for v in unsure if other.get(v).certain] + [
        v for v in unsure if either_side and other.get(v).variants
    ]
    return keys[0] if keys else None


def _split_on_bound(
    context: Context, relation: Relation, key: Var, combine: Callable[[Relation], Relation]
) -> Relation:
    """Combines the rows that have the key apart from those that lack it.

    Otherwise DuckDB would compare every pair of rows, though only the unbound ones need that.
    """
    kept, definition = materialized(context, relation)
    value = kept.values[key]
    bound = replace(kept, values={**kept.values, key: replace(value, certain=True)}).where(value.bound)
    unbound = kept.keeping(variable for variable in kept.values if variable != key)
    both = union(context, [combine(bound), combine(unbound.where(sql.negated(value.bound), 0.01))])
    return replace(both, source=f"(WITH {definition} {both.select('*')})")


def materialized(context: Context, relation: Relation) -> tuple[Relation, str]:
    """The relation under a name, and the entry of a WITH clause that computes it once."""
    name, inner = context.name(), sealed(context, relation)
    return replace(inner, source=name), f"{name} AS MATERIALIZED {inner.source}"


def is_random(relation: Relation) -> bool:
    """Whether reading the relation twice could give different rows."""
    return any(mark in relation.source for mark in ("random()", "uuid()", " LIMIT "))


def _balanced(selects: list[str], operator: str) -> str:
    if len(selects) <= 8:
        return f" {operator} ".join(selects)
    half = len(selects) // 2
    return f"({_balanced(selects[:half], operator)}) {operator} ({_balanced(selects[half:], operator)})"
