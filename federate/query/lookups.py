"""Answers a look-up by walking the index outwards from a constant.

A look-up is triples and OPTIONAL groups of triples that stay small. Anything else is left to SQL,
and so is a walk that meets an entity that has changed since the build.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import NO_IDS, spans
from federate.base.records import Ids, Nodes
from federate.rdf.columns import Batch, Column
from federate.rdf.terms import RDF_TYPE, RESOURCE, XSD_STRING, Term
from federate.snapshot.index import Shelf
from federate.snapshot.overlay import BUILT
from federate.snapshot.snapshot import Snapshot
from federate.sparql import algebra as a

MOST_ROWS = 20_000
FEW_ROWS = 1000
# For each row that a walk may hold: the bytes of its answer, and the texts read in all to find literals.
_BYTES_A_ROW = 200
_READ_A_ROW = 500
_MOST_SHELVES = 500
# A term is a node's id or, for a literal, its shelf's number plus one and its row, 32 bits each.
_UNBOUND = -1
_ROW = a.Var(a.HIDDEN + "row")


class _NoLookUpError(Exception):
    pass


@dataclass(frozen=True)
class _Table:
    size: int
    columns: dict[a.Var, Ids]
    optional: frozenset[a.Var] = frozenset()

    def take(self, rows: Ids) -> "_Table":
        return _Table(
            len(rows), {variable: terms[rows] for variable, terms in self.columns.items()}, self.optional
        )


def look_up(snapshot: Snapshot, select: a.Select, most_rows: int = MOST_ROWS) -> list[Batch] | None:
    walk = _Walk(snapshot, most_rows)
    try:
        found = walk.select(select)
        columns = (
            found.columns[v] if v in found.columns else np.full(found.size, _UNBOUND)
            for v in select.variables
        )
        return [Batch(map(walk.decoded, columns), found.size)] if found.size else []
    except _NoLookUpError:
        return None


class _Walk:
    def __init__(self, snapshot: Snapshot, most_rows: int) -> None:
        self._dictionary, self._index, self._most = snapshot.dictionary, snapshot.build.index, most_rows
        self._overlay = snapshot.lineage.overlay if snapshot.view.table != BUILT else None
        self._work = 0.0

    def select(self, select: a.Select) -> _Table:
        if select.order or any(a.walk(select, a.Call)):
            raise _NoLookUpError
        found = self._block(_Table(1, {}), select.pattern)
        found = replace(found, columns={v: found.columns[v] for v in select.variables if v in found.columns})
        rows = np.arange(found.size)
        if select.distinct:
            terms = np.stack([rows * 0, *found.columns.values()], axis=1)
            rows = np.unique(terms, axis=0, return_index=True)[1] if found.size > 1 else rows
            if found.size > 1 and terms.max() >> 32:  # equal literals may lie in different rows
                raise _NoLookUpError
        return found.take(rows[select.offset :][: select.limit])

    def decoded(self, terms: Ids) -> Column:
        shelves = terms >> 32
        numbers = sorted(set(shelves.tolist()))
        if len(numbers) == 1:
            return self._of_shelf(numbers[0], terms, 1)
        order = shelves.argsort()
        runs = np.split(terms[order], shelves[order].searchsorted(numbers[1:]))
        parts = [
            self._of_shelf(number, run, len(run) / len(terms))
            for number, run in zip(numbers, runs, strict=True)
        ]
        text = pa.concat_arrays([part.text for part in parts]).take(order.argsort())
        types = [part.type for part in parts]
        if len(set(types[numbers[0] == _UNBOUND :])) == 1:
            return Column(text, types[-1])
        return Column(text, pa.array(types).take(np.searchsorted(numbers, shelves)))

    def _of_shelf(self, number: int, terms: Ids, share: float) -> Column:
        if number == _UNBOUND:
            return Column(pa.nulls(len(terms), pa.large_string()), XSD_STRING)
        if not number:
            return Column(self._dictionary.take(terms), RESOURCE)
        shelf, rows = self._index.shelves[number - 1], terms & 0xFFFFFFFF
        self._check((shelf.text_ends[rows + 1] - shelf.text_ends[rows]).sum() / (_BYTES_A_ROW * share))
        return Column(shelf.columns["text"].take(rows), shelf.type)

    def _check(self, rows: float) -> None:
        if rows > self._most:
            raise _NoLookUpError

    def _spend(self, rows: float) -> None:
        """Many steps that each find little must not add up to long."""
        self._work += rows
        self._check(self._work)

    def _block(self, table: _Table, block: a.Block) -> _Table:
        if block.filters:
            raise _NoLookUpError
        pending: list[a.Triple] = []
        for position, step in enumerate(block.steps):
            is_start = not (position or table.columns) and table.size == 1
            if isinstance(step, a.Triple):
                pending.append(step)
            elif isinstance(step, a.Optional):
                table, pending = self._optional(self._triples(table, pending), step.pattern), []
            elif is_start and isinstance(step, a.Block | a.Select | a.Values):
                table = self._start(step)
            else:
                raise _NoLookUpError
        return self._triples(table, pending)

    def _start(self, step: a.Block | a.Select | a.Values) -> _Table:
        if not isinstance(step, a.Values):
            return self.select(step) if isinstance(step, a.Select) else self._block(_Table(1, {}), step)
        self._check(len(step.rows))
        nodes = [self._node(term) if term else _UNBOUND for row in step.rows for term in row]
        if _UNBOUND in nodes:
            raise _NoLookUpError
        columns = np.array(nodes, np.int64).reshape(len(step.rows), len(step.variables)).T
        return _Table(len(step.rows), dict(zip(step.variables, columns, strict=True)))

    def _optional(self, table: _Table, block: a.Block) -> _Table:
        if not all(isinstance(step, a.Triple) for step in block.steps):
            raise _NoLookUpError
        found = self._block(replace(table, columns=table.columns | {_ROW: np.arange(table.size)}), block)
        alone = np.ones(table.size, bool)
        alone[matched := found.columns.pop(_ROW)] = False
        joined = table.take(np.concatenate([matched, np.flatnonzero(alone)]))
        self._check(joined.size)
        padding = np.full(joined.size - found.size, _UNBOUND)
        new = {
            v: np.concatenate([terms, padding])
            for v, terms in found.columns.items()
            if v not in table.columns
        }
        return _Table(joined.size, joined.columns | new, table.optional.union(new))

    def _triples(self, table: _Table, pending: list[a.Triple]) -> _Table:
        def distance(triple: a.Triple) -> int:
            """Forwards from a known subject is surest to stay small, and a scan for a literal is dearest."""
            if isinstance(triple.subject, Term) or triple.subject in table.columns:
                return 0
            if isinstance(triple.object, Term):
                return 3 if triple.object.type != RESOURCE else 4 if triple.predicate == Term(RDF_TYPE) else 2
            return 1 if triple.object in table.columns else 5

        while pending:
            pending.remove(triple := min(pending, key=distance))
            if distance(triple) == 5 or isinstance(triple.predicate, a.Path):
                raise _NoLookUpError
            table = self._triple(table, triple)
        return table

    def _triple(self, table: _Table, triple: a.Triple) -> _Table:
        subject, predicate, object_ = triple.parts
        variables = [part for part in triple.parts if isinstance(part, a.Var)]
        subjects, objects = self._known(table, subject), self._known(table, object_)
        if isinstance(predicate, Term):
            shelves = self._index.by_predicate.get(predicate.text, [])
        else:
            shelves = self._index.shelves if subjects is None else self._index.spanning(subjects)
        if objects is not None:
            wanted = object_.type if isinstance(object_, Term) else RESOURCE
            shelves = [shelf for shelf in shelves if shelf.type == wanted]
        if (
            len(set(variables)) < len(variables)
            or table.optional.intersection(variables)
            or predicate in table.columns
            or len(shelves) > _MOST_SHELVES
            or (objects is not None and objects.max(initial=0) >> 32)
        ):
            raise _NoLookUpError
        text = object_.text if isinstance(object_, Term) and object_.type != RESOURCE else None
        keys = [
            None if terms is None else np.where(terms >> 32, _UNBOUND, terms).astype(np.int32)
            for terms in (subjects, objects)
        ]

        parts: list[tuple[np.ndarray, ...]] = [(NO_IDS,) * 4]
        count = 0
        self._spend(len(shelves))
        for shelf in shelves:
            left, rows = self._matches(shelf, table.size, keys[0], keys[1], text)
            if len(rows):
                self._check(count := count + len(rows))
                found = shelf.nodes["o"][rows] if shelf.type == RESOURCE else (shelf.number + 1) << 32 | rows
                named = self._node(Term(shelf.predicate)) if isinstance(predicate, a.Var) else 0
                parts.append((left, shelf.nodes["s"][rows], np.full(len(rows), named), found))
        left, *terms = map(np.concatenate, zip(*parts, strict=True))
        if self._overlay:
            start = keys[0] if keys[0] is not None else keys[1]
            assert start is not None
            is_pushed = subjects is None and text in self._overlay.pushed_texts
            if is_pushed or self._overlay.touches(np.concatenate([start, terms[0]])):
                raise _NoLookUpError
        joined = table.take(left)
        joined.columns.update(
            (part, found) for part, found in zip(triple.parts, terms, strict=True) if isinstance(part, a.Var)
        )
        return joined

    def _known(self, table: _Table, part: a.Var | Term) -> Ids | None:
        return table.columns.get(part) if isinstance(part, a.Var) else np.full(table.size, self._node(part))

    def _node(self, term: Term) -> int:
        node = self._dictionary.find(term.text) if term.type == RESOURCE else None
        return _UNBOUND if node is None else node

    def _matches(
        self, shelf: Shelf, size: int, subjects: Nodes | None, objects: Nodes | None, text: str | None
    ) -> tuple[Ids, Ids]:
        """Pairs of a solution and a row of the shelf that agree on what is known."""
        if subjects is not None:
            left, rows = self._search(shelf.nodes["s"], subjects)
            if objects is None:
                return left, rows
            agrees = (
                shelf.nodes["o"][rows] == objects[left]
                if text is None
                else np.asarray(pc.equal(shelf.columns["text"].take(rows), text))
            )
            return left[agrees], rows[agrees]
        if text is None and objects is not None:
            left, rows = self._search(shelf.nodes["sorted_o"], objects)
            return left, shelf.nodes["sorted_row"][rows].astype(np.int64)
        self._spend(len(shelf.columns) / _READ_A_ROW)
        rows = np.asarray(pc.indices_nonzero(pc.equal(shelf.columns["text"], text)), np.int64)
        self._check(size * len(rows))
        return np.repeat(np.arange(size), len(rows)), np.tile(rows, size)

    def _search(self, ordered: Nodes, keys: Nodes) -> tuple[Ids, Ids]:
        starts = ordered.searchsorted(keys)
        counts = ordered.searchsorted(keys, "right") - starts
        if not (total := counts.sum()):
            return NO_IDS, NO_IDS
        self._check(total)
        if len(keys) == 1:
            return np.zeros(total, np.int64), np.arange(starts[0], starts[0] + total)
        return np.arange(len(keys)).repeat(counts), spans(starts, counts)
