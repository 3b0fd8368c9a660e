"""The merged statements, in portions that come in order of predicate, type and entity.

They keep every record's statement, so that nothing is lost in a merge. `repeats` is 0 for the first
to state a triple, which makes the default graph; 1 for the first in a later source; and else 2.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.arrays import offsets, order_by, pack, run_starts, spans, unpack
from federate.base.records import NO_SOURCE, NODE_MASK, Ids, Nodes
from federate.lift.statements import Fragment, concatenated
from federate.partitions.stepping import filled, hits, stretches, where
from federate.partitions.workers import Workers
from federate.rdf.terms import RESOURCE, SAME_AS
from federate.resolve.naming import Entities

Key = tuple[str, str]  # a predicate and a type
_Said = list[tuple[int, Fragment]]
ALIASES = SAME_AS, RESOURCE
PORTION = 131_072
# Measured, with the portions that wait to be written.
_BYTES_PER_STATEMENT, _COPIES_OF_TEXT = 150, 5
_SAMPLED = 10_000


class Portion(NamedTuple):
    """All the statements of some keys, or those of one key about one of some ranges of entities."""

    said: dict[Key, _Said]
    part: int = 0
    parts: int = 1


class Merged(NamedTuple):
    keys: list[Key]
    counts: Ids  # of each key's rows
    columns: pa.Table  # without those that are null, or follow from the key
    is_last: bool  # of its keys


@dataclass(frozen=True)
class MergedView:
    keys: list[Key]
    portions: Iterable[Merged]


def merge(sources: Sequence[list[Fragment]], entities: Entities, workers: Workers) -> MergedView:
    alike: dict[Key, _Said] = {}
    for source, fragments in enumerate(sources):
        for fragment in fragments:
            alike.setdefault((fragment.predicate, fragment.type), []).append((source, fragment))
    alike[ALIASES] = []
    meant = [entities.as_said_by(source, workers) for source in range(len(sources))]
    aliases = workers.keep(_aliases(entities, workers))
    work = partial(_merged_portion, meant, aliases, workers)
    return MergedView(sorted(alike), workers.in_turn(work, _portions(alike, len(aliases), workers)))


def _portions(alike: dict[Key, _Said], aliases: int, workers: Workers) -> list[Portion]:
    """Rare predicates go together, since each portion costs about a millisecond."""
    portions: list[Portion] = []
    rows, size = PORTION, 0
    for key, said in sorted(alike.items(), key=lambda item: item[0]):
        count = sum(len(fragment) for _, fragment in said) if said else aliases
        texts = sum(fragment.objects.get_total_buffer_size() for _, fragment in said)
        needed = count * _BYTES_PER_STATEMENT + texts * _COPIES_OF_TEXT
        rows, size = rows + count, size + needed
        if said and rows < PORTION and workers.parts(size) == 1:
            portions[-1].said[key] = said
            continue
        parts = min(workers.parts(needed), max(count, 1))
        portions += (Portion({key: said}, part, parts) for part in range(parts))
        rows, size = count if said and parts == 1 else PORTION, needed
    return portions


def _merged_portion(meant: list[Nodes], aliases: Ids, workers: Workers, portion: Portion) -> Merged:
    keys, is_last = list(portion.said), portion.part == portion.parts - 1
    if keys == [ALIASES]:
        pairs = np.array_split(aliases, portion.parts)[portion.part]
        return Merged(keys, np.array([len(pairs)]), pa.table(_alias_columns(pairs)), is_last)
    by_key = [_in_range(said, portion, meant, workers) for said in portion.said.values()]
    counts = np.array([sum(len(fragment) for _, fragment in said) for said in by_key])
    # Resources and literals lie in different kinds of array, so each kind is merged apart.
    is_literal = np.array([kind != RESOURCE for _, kind in keys])
    kinds = [list(compress(by_key, is_literal == wanted)) for wanted in (False, True)]
    tables = [pa.table(_merged(own, meant)) for own in kinds if own]
    columns = pa.concat_tables(tables, promote_options="default")
    if len(tables) > 1:
        as_merged = np.argsort(is_literal, kind="stable")
        columns = columns.take(spans(offsets(counts[as_merged])[np.argsort(as_merged)], counts))
    return Merged(keys, counts, columns, is_last)


def _aliases(entities: Entities, workers: Workers) -> Ids:
    """Each record's IRI that stands for another, packed after that one, in order."""
    meaning, is_member = entities.meaning, np.zeros(len(entities.meaning), bool)
    for rows in stretches(len(entities.records)):
        is_member[entities.records[rows] & NODE_MASK] = True
    members = hits(len(is_member), is_member.__getitem__)
    pieces = (pack(meaning[nodes], nodes)[meaning[nodes] != nodes] for nodes in members)
    pairs = filled(pieces, len(entities.records), np.int64, workers)
    pairs.sort()
    return pairs


def _alias_columns(pairs: Ids) -> dict[str, np.ndarray]:
    entities, aliases = unpack(pairs)
    return {
        "s": entities.astype(np.int32),
        "o": aliases.astype(np.int32),
        "repeats": np.zeros(len(pairs), np.int8),
        "source": np.full(len(pairs), NO_SOURCE, np.int16),
    }


def _in_range(said: _Said, portion: Portion, meant: list[Nodes], workers: Workers) -> _Said:
    """Every part finds the same bounds, from the same sample."""
    if portion.parts == 1:
        return said
    stride = sum(len(fragment) for _, fragment in said) // _SAMPLED + 1
    sample = np.sort(np.concatenate([meant[at][fragment.subjects[::stride]] for at, fragment in said]))
    bounds = [0, *sample[np.arange(1, portion.parts) * len(sample) // portion.parts], NODE_MASK]
    low, high = bounds[portion.part : portion.part + 2]

    def within(source: int, fragment: Fragment) -> Fragment:
        def is_inside(rows: slice) -> np.ndarray:
            entities = meant[source][fragment.subjects[rows]]
            return np.asarray((entities >= low) & (entities < high))

        return fragment.take(where(len(fragment), is_inside, workers))

    return [(source, within(source, fragment)) for source, fragment in said]


def _merged(by_key: list[_Said], meant: list[Nodes]) -> dict[str, pa.Array]:
    said = list(chain.from_iterable(by_key))
    stated = concatenated([fragment for _, fragment in said])
    merged = replace(stated, subjects=np.concatenate([meant[at].take(one.subjects) for at, one in said]))
    if stated.type == RESOURCE:
        objects = np.concatenate([meant[at].take(one.object_nodes) for at, one in said])
        merged = replace(merged, objects=pa.array(objects))
    sizes = [len(fragment) for _, fragment in said]
    sources = np.repeat(np.array([source for source, _ in said], np.int16), sizes)
    numbers = np.repeat(np.repeat(np.arange(len(by_key), dtype=np.int32), list(map(len, by_key))), sizes)
    order = order_by(numbers, merged.subjects)
    ordered, sources = merged.take(order), sources[order]

    is_first = run_starts(numbers, ordered.subjects)
    repeats = np.zeros(len(order), np.int8)
    if not is_first.all():
        shared = np.flatnonzero(~(is_first & np.roll(is_first, -1)))
        triples = pack(np.cumsum(is_first[shared]), ordered.take(shared).object_codes())
        by_object = np.argsort(triples, kind="stable")
        shared, triples = shared[by_object], triples[by_object]
        repeats[shared[1:]] = (triples[1:] == triples[:-1]) * (1 + (np.diff(sources[shared]) == 0))

    columns = {
        "s": ordered.subjects,
        "repeats": repeats,
        "source": sources,
        "subject": stated.subjects[order],
    }
    if merged.type == RESOURCE:
        return columns | {"o": ordered.object_nodes, "object": stated.object_nodes[order]}
    return columns | {"text": ordered.objects}
