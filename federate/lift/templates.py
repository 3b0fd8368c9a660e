"""Fills CONSTRUCT templates with solutions, and numbers the IRIs that a source mints."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.lift.numbering import UNBOUND, as_they_come
from federate.lift.statements import Fragment
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.columns import Column, joined, large
from federate.rdf.terms import BLANK_PREFIX, RESOURCE, Term
from federate.records import Ids, Nodes
from federate.sparql.algebra import Triple, Var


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
            if (texts := _resources(solutions, slot, f"m{source.encode().hex()}r{index}")) is not None:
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
            fragments += map(workers.keep, _fragments(solutions, triple, ids_of, names))
    return names, fragments


def _resources(solutions: Solutions, slot: Var | Term, scope: str) -> pa.Array | None:
    if isinstance(slot, Term):
        if slot.is_blank:
            return joined(f"{slot.text}{scope}n", pa.array(np.arange(solutions.count)))
        return pa.array([slot.text], pa.large_string()) if slot.type == RESOURCE else None
    column = solutions.columns[slot]
    if isinstance(column.type, str):
        return large(column.text) if column.type == RESOURCE else None
    return large(pc.if_else(pc.equal(column.type, RESOURCE), column.text, None))


def _fragments(solutions: Solutions, triple: Triple, ids: list[Nodes], nodes: pa.Array) -> Iterator[Fragment]:
    subjects, predicates, objects = ids
    if isinstance(triple.object, Var):
        column = solutions.columns[triple.object]
    else:
        text = pa.scalar(triple.object.text if triple.object.type != RESOURCE else "", pa.large_string())
        column = Column(pa.repeat(text, solutions.count), triple.object.type)
    kept = np.flatnonzero(
        (subjects != UNBOUND) & (predicates != UNBOUND) & np.asarray(column.text.is_valid())
    )
    if not len(kept):
        return

    groups = [kept]
    if isinstance(triple.predicate, Var) or not isinstance(column.type, str):
        keys = predicates[kept].astype(np.int64) << 32
        if not isinstance(column.type, str):
            keys |= np.asarray(column.type.take(kept).dictionary_encode().indices)
        order = np.argsort(keys, kind="stable")
        groups = np.split(kept[order], np.flatnonzero(np.diff(keys[order])) + 1)
    for group in groups:
        predicate = nodes[predicates[group[0]]].as_py()
        term_type = column.type if isinstance(column.type, str) else column.type[group[0]].as_py()
        if term_type == RESOURCE:
            values = pa.array(objects[group])
        else:
            values = large(column.text if len(group) == solutions.count else column.text.take(group))
        if not predicate.startswith(BLANK_PREFIX):
            rows = None if solutions.rows is None else solutions.rows[group]
            yield Fragment(predicate, term_type, subjects[group], values, rows)
