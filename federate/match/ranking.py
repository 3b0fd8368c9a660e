"""The stored records that satisfy all, or nearly all, of a rule with one record's texts."""

import numpy as np
import pyarrow as pa

from federate.base.arrays import NO_IDS, Floats, Mask, distinct
from federate.base.records import Ids
from federate.match.columns import Column
from federate.match.lookup import Lookup


def resembling(lookups: list[Lookup], texts: list[pa.Array]) -> tuple[Ids, Mask, Floats]:
    """Records that miss at most one condition, whether each misses none, and its mean similarity.

    Where the texts leave out conditions, a record must satisfy all the others.
    """
    asked = [(lookup, own) for lookup, own in zip(lookups, texts, strict=True) if len(own)]
    needed = max(1, min(len(lookups) - 1, len(asked)))
    matching = [(lookup, lookup.matching(lookup.column.condition, own)) for lookup, own in asked]
    matching.sort(key=lambda found: found[0].count(found[1]))
    # A record that may miss n conditions satisfies one of the n + 1 rarest.
    rarest = matching[: len(asked) - needed + 1]
    records = distinct(np.concatenate([NO_IDS, *(lookup.records_with(values) for lookup, values in rarest)]))
    missed = np.zeros(len(records), np.int64)
    for lookup, values in matching:
        missed += ~_having(lookup.column, records, values)
        kept = missed <= len(asked) - needed
        records, missed = records[kept], missed[kept]
    total = np.zeros(len(records))
    for lookup, own in asked:
        total += _similarity(lookup.column, records, own)
    return records, missed + len(lookups) == len(asked), total / len(lookups)


def _having(column: Column, records: Ids, values: Ids) -> Mask:
    wanted = np.zeros(len(column.comparison.texts), np.bool_)
    wanted[values] = True
    owner, own = column.rows_of(records)
    return np.bincount(owner[wanted[own]], minlength=len(records)) > 0


def _similarity(column: Column, records: Ids, texts: pa.Array) -> Floats:
    """Of each record's best pair of values: the most similar that holds, or else the most similar."""
    owner, own = column.rows_of(records)
    values, position = np.unique(own, return_inverse=True)
    best, best_holding = np.zeros(len(records)), np.full(len(records), -1.0)
    for text in texts.to_pylist():
        holds, similarity = column.comparison.against(text, values)
        np.maximum.at(best, owner, similarity[position])
        np.maximum.at(best_holding, owner, np.where(holds, similarity, -1.0)[position])
    return np.where(best_holding < 0, best, best_holding)
