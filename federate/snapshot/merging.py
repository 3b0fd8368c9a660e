"""The merged statements, in portions that come in order of predicate, type and entity.

They keep every record's statement, so that nothing is lost in a merge. `repeats` is 0 for the first
to state a triple, which makes the default graph; 1 for the first in a later source; and else 2.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.arrays import pack, unpack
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


class Piece(NamedTuple):
    """A predicate's statements of one type, about one of some ranges of entities."""

    key: Key
    said: _Said
    part: int = 0
    parts: int = 1


class Merged(NamedTuple):
    key: Key
    columns: pa.Table  # without those that are constant or null
    is_last: bool  # of its key


@dataclass(frozen=True)
class MergedView:
    keys: list[Key]
    portions: Iterable[list[Merged]]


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


def _portions(alike: dict[Key, _Said], aliases: int, workers: Workers) -> list[list[Piece]]:
    """Rare predicates go together, since each batch costs DuckDB about a millisecond."""
    portions: list[list[Piece]] = []
    size = PORTION
    for key, said in sorted(alike.items(), key=lambda item: item[0]):
        count = sum(len(fragment) for _, fragment in said) if said else aliases
        texts = sum(fragment.objects.get_total_buffer_size() for _, fragment in said)
        parts = min(workers.parts(count * _BYTES_PER_STATEMENT + texts * _COPIES_OF_TEXT), max(count, 1))
        for part in range(parts):
            if size + count // parts >= PORTION or part:
                portions.append([])
                size = 0
            portions[-1].append(Piece(key, said, part, parts))
            size += count // parts
    return portions


def _merged_portion(meant: list[Nodes], aliases: Ids, workers: Workers, pieces: list[Piece]) -> list[Merged]:
    def columns(piece: Piece) -> dict[str, pa.Array]:
        if piece.said:
            return _merged(_in_range(piece, meant, workers), meant)
        return _alias_columns(np.array_split(aliases, piece.parts)[piece.part])

    return [Merged(piece.key, pa.table(columns(piece)), piece.part == piece.parts - 1) for piece in pieces]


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


def _in_range(piece: Piece, meant: list[Nodes], workers: Workers) -> _Said:
    """Every part finds the same bounds, from the same sample."""
    if piece.parts == 1:
        return piece.said
    stride = sum(len(fragment) for _, fragment in piece.said) // _SAMPLED + 1
    sample = np.sort(np.concatenate([meant[at][fragment.subjects[::stride]] for at, fragment in piece.said]))
    bounds = [0, *sample[np.arange(1, piece.parts) * len(sample) // piece.parts], NODE_MASK]
    low, high = bounds[piece.part : piece.part + 2]

    def within(source: int, fragment: Fragment) -> Fragment:
        def is_inside(rows: slice) -> np.ndarray:
            entities = meant[source][fragment.subjects[rows]]
            return np.asarray((entities >= low) & (entities < high))

        return fragment.take(where(len(fragment), is_inside, workers))

    return [(source, within(source, fragment)) for source, fragment in piece.said]


def _merged(said: _Said, meant: list[Nodes]) -> dict[str, pa.Array]:
    stated = concatenated([fragment for _, fragment in said])
    own = [fragment.renumbered(meant[source].take) for source, fragment in said]
    subjects = np.concatenate([fragment.subjects for fragment in own])
    merged = concatenated(own) if stated.type == RESOURCE else replace(stated, subjects=subjects)
    sources = np.repeat(
        np.array([source for source, _ in said], np.int16), [len(fragment) for _, fragment in said]
    )

    # Sorting keys that hold their own position is far faster than an argsort.
    order = np.sort(pack(merged.subjects, np.arange(len(merged)))) & 0xFFFFFFFF
    ordered, sources = merged.take(order), sources[order]
    follows = ordered.subjects[1:] == ordered.subjects[:-1]
    repeats = np.zeros(len(order), np.int8)
    if follows.any():
        shared = np.flatnonzero(np.append(follows, False) | np.append(False, follows))
        keys = pack(ordered.subjects[shared], ordered.take(shared).object_codes())
        by_object = np.argsort(keys, kind="stable")
        shared, keys = shared[by_object], keys[by_object]
        repeats[shared[1:]] = (keys[1:] == keys[:-1]) * (1 + (np.diff(sources[shared]) == 0))

    columns = {
        "s": ordered.subjects,
        "repeats": repeats,
        "source": sources,
        "subject": stated.subjects[order],
    }
    if merged.type == RESOURCE:
        return columns | {"o": ordered.object_nodes, "object": stated.object_nodes[order]}
    return columns | {"text": ordered.objects}
