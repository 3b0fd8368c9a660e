"""Sorted neighbourhood as the learned matcher's candidates, in place of its own passes."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from federate.base.arrays import NO_IDS, Mask, PairRanges, Pairs, distinct, pack, unpack
from federate.base.records import Ids
from federate.errors import ConfigError, DataError, choices
from federate.learn.fields import Field
from federate.learn.matcher import Matcher
from federate.match.encoding import codes_of
from federate.match.windows import duplicates, fellows, neighbours

DEFAULT_PASSES = 3
MOST_PAIRS = 100_000_000
# Average linkage counts a pair that was never compared against its group, so a head's duplicates
# are compared with each other well beyond the window.
_FELLOWS = 50


def window_pairs(matcher: Matcher, by: list[list[str]] | None, window: int, adaptive: bool) -> Pairs:
    """The pairs of rows to compare, each once and with a < b.

    Each list of field or column names in `by` is the sort order of one pass. Rows that read the same take
    one place in it, and those without its first value are left out. `Matcher.group` adds the pairs of rows
    that read the same, and drops those that their sources forbid.
    """
    if window < 2:
        raise ConfigError("A window holds 2 records or more.")
    fields, importance = matcher.model.fields, matcher.model.importance
    ranked = sorted(range(len(fields)), key=lambda at: -importance[at])
    passes = [[_position(fields, name) for name in names] for names in by or []]
    firsts, found = np.unique(matcher.profiles, return_index=True)[1], [NO_IDS]

    def note(a: Ids, b: Ids) -> None:
        found.append(pack(np.minimum(a, b), np.maximum(a, b)))

    def note_all(close: PairRanges) -> None:
        _check(sum(map(len, found)) + close.total())
        note(*close.pairs())

    def alike(a: Ids, b: Ids) -> Mask:
        _check(sum(map(len, found)) + len(a))
        note(a, b)
        return matcher.probabilities(a, b) > matcher.model.threshold

    ranks = [_ranks(matcher, at, firsts) for at in range(len(fields))]
    for leading in passes or [[at] for at in ranked[:DEFAULT_PASSES]]:
        columns = [ranks[at] for at in dict.fromkeys([*leading, *ranked])]
        order = np.lexsort(columns[::-1])
        order = firsts[order[columns[0][order] >= 0]]
        if adaptive:
            note_all(fellows(*duplicates(order, window, alike), max(window, _FELLOWS)))
        else:
            note_all(neighbours(order, window))
    return unpack(distinct(np.concatenate(found)))


def _position(fields: Sequence[Field], name: str) -> int:
    known = {column: at for at, one in enumerate(fields) for own in one.columns.values() for column in own}
    known |= {one.name: at for at, one in enumerate(fields)}
    if name not in known:
        raise ConfigError(f"Cannot sort by '{name}', which is not compared.{choices(name, known, 'fields')}")
    return known[name]


def _ranks(matcher: Matcher, field: int, rows: Ids) -> Ids:
    """The rows' places among a field's distinct values, or -1."""
    values = matcher.values(field, rows)
    places = np.asarray(pc.rank(values.dictionary, tiebreaker="dense"), np.int64)
    return np.append(places, -1).take(codes_of(values.indices))


def _check(pairs: int) -> None:
    if pairs > MOST_PAIRS:
        raise DataError(
            f"The windows hold at least {pairs:,} pairs, and the limit is {MOST_PAIRS:,}. "
            "Choose a smaller window, or fewer passes."
        )
