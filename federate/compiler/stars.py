"""Joins the many arms of a star, such as the columns of a wide table, in bundles.

DuckDB's planning time is cubic in a chain of joins, so several short chains are much faster than a long one.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import reduce
from math import prod
from typing import TypeVar

from federate.compiler.context import Context
from federate.compiler.relations import Relation, join, materialized, sealed
from federate.sparql.algebra import Var

T = TypeVar("T")
BUNDLE = 24


def with_arms(
    context: Context,
    centre: Relation,
    parts: Sequence[T],
    variables: Callable[[T], Collection[Var]],
    attach: Callable[[Relation, T], Relation],
) -> tuple[Relation, list[T]]:
    """The centre with its arms attached, if it has many, and the parts that are left.

    An arm shares only variables that the centre always binds, so no arm bears on another part.
    """
    if len(parts) <= BUNDLE:
        return centre, list(parts)
    certain, owned = centre.certain(), [set(variables(part)) for part in parts]
    uses = Counter(variable for own in (centre.values, *owned) for variable in own)
    is_arm = [bool(own & certain) and all(uses[one] == 1 for one in own - certain) for own in owned]
    arms = [at for at, fits in enumerate(is_arm) if fits]
    if len(arms) <= BUNDLE:
        return centre, list(parts)

    kept, definition = materialized(context, centre)
    whole = kept
    for start in range(0, len(arms), BUNDLE):
        bundle = arms[start : start + BUNDLE]
        keys = [variable for variable in kept.values if any(variable in owned[at] for at in bundle)]
        hub = sealed(context, kept.keeping(keys), "DISTINCT ")
        hub = replace(hub, rows=min(kept.rows, prod(map(kept.spread, keys))))
        # Unless it is sealed, DuckDB derives an equality for each pair of all the arms.
        whole = join(context, whole, sealed(context, reduce(attach, (parts[at] for at in bundle), hub)))
    context.bundled_joins += len(arms)
    rest = [part for part, fits in zip(parts, is_arm, strict=True) if not fits]
    return replace(whole, source=f"(WITH {definition} {whole.select('*')})"), rest
