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

from federate.arrays import distinct, pack
from federate.lift.statements import Fragment, concatenated
from federate.partitions.workers import Workers
from federate.rdf.terms import RESOURCE, SAME_AS
from federate.records import NO_SOURCE, NODE_MASK, Nodes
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
    meant = [
        workers.keep(entities.as_said_by(source)) if entities.has_splits else entities.meaning
        for source in range(len(sources))
    ]
    work = partial(_merged_portion, meant, entities.records, entities.meaning)
    return MergedView(sorted(alike), workers.in_turn(work, _portions(alike, workers)))


def _portions(alike: dict[Key, _Said], workers: Workers) -> list[list[Piece]]:
    """Rare predicates go together, since each batch costs DuckDB about a millisecond."""
    portions: list[list[Piece]] = []
    size = PORTION
    for key, said in sorted(alike.items(), key=lambda item: item[0]):
        count = sum(len(fragment) for _, fragment in said)
        texts = sum(fragment.objects.get_total_buffer_size() for _, fragment in said)
        parts = min(workers.parts(count * _BYTES_PER_STATEMENT + texts * _COPIES_OF_TEXT), max(count, 1))
        for part in range(parts):
            if size + count // parts >= PORTION or part:
                portions.append([])
                size = 0
            portions[-1].append(Piece(key, said, part, parts))
            size += count // parts
    return portions


def _merged_portion(
    meant: list[Nodes], records: np.ndarray, meaning: Nodes, pieces: list[Piece]
) -> list[Merged]:
    return [
        Merged(
            piece.key,
            pa.table(_merged(_in_range(piece, meant), meant) if piece.said else _aliases(records, meaning)),
            piece.part == piece.parts - 1,
        )
        for piece in pieces
    ]


def _aliases(records: np.ndarray, meaning: Nodes) -> dict[str, np.ndarray]:
    members = distinct(records & NODE_MASK).astype(np.int32)
    aliases = members[meaning[members] != members]
    ordered = aliases[np.argsort(meaning[aliases], kind="stable")]
    count = len(ordered)
    return {
        "s": meaning[ordered],
        "o": ordered,
        "repeats": np.zeros(count, np.int8),
        "source": np.full(count, NO_SOURCE, np.int16),
    }


def _in_range(piece: Piece, meant: list[Nodes]) -> _Said:
    """Every part finds the same bounds, from the same sample."""
    if piece.parts == 1:
        return piece.said
    stride = sum(len(fragment) for _, fragment in piece.said) // _SAMPLED + 1
    sample = np.sort(np.concatenate([meant[at][fragment.subjects[::stride]] for at, fragment in piece.said]))
    bounds = [0, *sample[np.arange(1, piece.parts) * len(sample) // piece.parts], NODE_MASK]
    low, high = bounds[piece.part : piece.part + 2]
    entities = ((at, fragment, meant[at][fragment.subjects]) for at, fragment in piece.said)
    return [
        (at, fragment.take(np.flatnonzero((own >= low) & (own < high)))) for at, fragment, own in entities
    ]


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
