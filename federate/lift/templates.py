"""Fills CONSTRUCT templates with solutions, and numbers the IRIs that a source mints."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import pack
from federate.base.records import NODE_MASK, Ids, Nodes
from federate.lift.numbering import UNBOUND, as_they_come
from federate.lift.statements import Fragment
from federate.partitions.spilling import end_to_end, taken_texts
from federate.partitions.stepping import filled, flagged, slices, stretches, taken
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.columns import Column, joined, large
from federate.rdf.terms import BLANK_PREFIX, RESOURCE, Term
from federate.sparql.algebra import Triple, Var

_NUMBER_BYTES = 16  # of a text beside its prefix: its digits, and its offset


@dataclass(frozen=True)
class Solutions:
    template: Sequence[Triple]
    columns: Mapping[Var, Column]
    count: int
    rows: Ids | None = None

    def by_row(self, has_rivals: bool) -> "Solutions":
        """A join gives them in an order that depends on how many rows it sees at once.

        The branches of a UNION are rivals that finish in any order, so their values must decide.
        """
        if self.rows is None or (not has_rivals and (self.rows[1:] >= self.rows[:-1]).all()):
            return self
        terms = (part for one in self.columns.values() for part in (one.text, one.type) if has_rivals)
        keys = [self.rows, *(part for part in terms if not isinstance(part, str))]
        table = pa.table(keys, list(map(str, range(len(keys)))))
        order = np.asarray(pc.sort_indices(table, [(name, "ascending") for name in table.column_names]))
        columns = {
            name: Column(
                one.text.take(order), one.type if isinstance(one.type, str) else one.type.take(order)
            )
            for name, one in self.columns.items()
        }
        return Solutions(self.template, columns, self.count, self.rows[order])


def instantiate(
    all_solutions: Sequence[Solutions], source: str, workers: Workers = UNBOUNDED
) -> tuple[pa.Array, list[Fragment]]:
    """The distinct IRIs and blank nodes, and the statements, which refer to them by position."""
    resources: dict[tuple[int, object], pa.Array] = {}
    for index, solutions in enumerate(all_solutions):
        for slot in dict.fromkeys(part for triple in solutions.template for part in triple.parts):
            if (
                texts := _resources(solutions, slot, f"m{source.encode().hex()}r{index}", workers)
            ) is not None:
                resources[index, slot] = workers.keep(texts)
    names, ids = workers.keep(as_they_come(list(resources.values()), workers))
    parts = np.split(ids, np.cumsum([len(texts) for texts in resources.values()], dtype=int))
    nodes = dict(zip(resources, parts, strict=False))

    fragments: list[Fragment] = []
    for index, solutions in enumerate(all_solutions):
        for triple in solutions.template:
            ids_of = [
                np.broadcast_to(nodes.get((index, slot), np.int32(UNBOUND)), solutions.count)
                for slot in triple.parts
            ]
            fragments += map(workers.keep, _fragments(solutions, triple, ids_of, names, workers))
    return names, fragments


def _resources(solutions: Solutions, slot: Var | Term, scope: str, workers: Workers) -> pa.Array | None:
    if isinstance(slot, Term):
        if slot.is_blank:
            prefix, count = f"{slot.text}{scope}n", solutions.count
            labels = (joined(prefix, pa.array(np.arange(own.start, own.stop))) for own in stretches(count))
            return end_to_end(labels, count * (len(prefix) + _NUMBER_BYTES), workers)
        return pa.array([slot.text], pa.large_string()) if slot.type == RESOURCE else None
    column = solutions.columns[slot]
    if isinstance(column.type, str):
        return large(column.text) if column.type == RESOURCE else None
    pieces = (
        pc.if_else(pc.equal(column.type[own], RESOURCE), column.text[own], None)
        for own in stretches(solutions.count)
    )
    return end_to_end(pieces, column.text.nbytes, workers)


def _fragments(
    solutions: Solutions, triple: Triple, ids: list[Nodes], nodes: pa.Array, workers: Workers
) -> Iterator[Fragment]:
    (subjects, predicates, objects), given = ids, triple.object
    is_kept = (subjects != UNBOUND) & (predicates != UNBOUND)
    if isinstance(given, Var):
        is_kept &= np.asarray(solutions.columns[given].text.is_valid())
    types = solutions.columns[given].type if isinstance(given, Var) else given.type
    groups = [flagged(is_kept, workers)] if is_kept.any() else []
    if isinstance(triple.predicate, Var):
        groups = [group for kept in groups for group in _split(kept, predicates, workers)]
    if not isinstance(types, str):
        names = types.unique()
        pieces = (np.asarray(pc.index_in(piece, names)) for piece in slices(types))
        codes = filled(pieces, len(types), np.int32, workers)
        groups = [group for kept in groups for group in _split(kept, codes, workers)]

    for group in groups:
        predicate, is_all = nodes[predicates[group[0]]].as_py(), len(group) == solutions.count
        if predicate.startswith(BLANK_PREFIX):
            continue
        term_type = types if isinstance(types, str) else types[group[0]].as_py()
        if term_type == RESOURCE:
            values = pa.array(taken(objects, group, workers))
        elif isinstance(given, Var):
            texts = solutions.columns[given].text
            values = large(texts if is_all else taken_texts(texts, group, workers))
        else:
            repeated = (pa.repeat(large(given.text), len(piece)) for piece in slices(group))
            values = end_to_end(repeated, len(group) * (len(given.text) + _NUMBER_BYTES), workers)
        rows = solutions.rows if is_all or solutions.rows is None else taken(solutions.rows, group, workers)
        yield Fragment(predicate, term_type, taken(subjects, group, workers), values, rows)


def _split(positions: Ids, codes: Nodes, workers: Workers) -> list[Ids]:
    """The positions that have each code, in the codes' order."""
    pairs = filled((pack(codes[own], own) for own in slices(positions)), len(positions), np.int64, workers)
    pairs.sort()
    ends = [0]
    while ends[-1] < len(pairs):
        ends.append(int(pairs.searchsorted(pairs[ends[-1]] | NODE_MASK, "right")))
    pairs &= NODE_MASK
    return np.split(pairs, ends[1:-1])
