"""The values of many entities, read together."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from federate.base.arrays import runs_of, spans
from federate.live.fetching import Fetcher
from federate.query.golden import Golden
from federate.rdf.terms import RESOURCE
from federate.reconcile.terms import Path, Terms
from federate.snapshot.overlay import BUILT
from federate.snapshot.stored import among

_ENOUGH_TO_COMPARE = 1000


class Fact(NamedTuple):
    text: str  # a literal's, or an IRI
    type: str
    node: int | None


_Row = tuple[int, str, int | None, str | None, str]


class Facts:
    """Of the merged view, or with `golden` of the values that survive: the first `most` of each property."""

    def __init__(
        self, fetcher: Fetcher, terms: Terms, *, golden: bool = False, most: int = _ENOUGH_TO_COMPARE
    ) -> None:
        self._fetcher, self._terms, self._golden, self._most = fetcher, terms, golden, most
        self._known: dict[int, dict[str, list[Fact]]] = {}

    def __getitem__(self, entity: int) -> dict[str, list[Fact]]:
        """By property, for an entity that was read."""
        return self._known[entity]

    def read(self, entities: Iterable[int]) -> None:
        if not (new := sorted(set(entities).difference(self._known))):
            return
        self._fetcher.fetch([self._fetcher.about(new)])
        snapshot = self._fetcher.snapshot
        is_indexed = not self._golden and snapshot.statements_about(new) == BUILT
        self._known |= {entity: {} for entity in new}
        for entity, iri, node, text, kind in self._indexed(new) if is_indexed else self._queried(new):
            value = (text or "") if node is None else snapshot.dictionary.text(node)
            self._known[entity].setdefault(iri, []).append(Fact(value, kind, node))

    def along(self, entities: Collection[int], path: Path) -> dict[int, list[Fact]]:
        reached = {entity: [Fact("", RESOURCE, entity)] for entity in entities}
        for step in map(self._terms.with_subproperties, path):
            self.read(node for facts in reached.values() for node in nodes_of(facts))
            for entity, facts in reached.items():
                found = (fact for at in nodes_of(facts) for iri in step for fact in self[at].get(iri, ()))
                reached[entity] = list(dict.fromkeys(found))[: self._most]
        return reached

    def _indexed(self, entities: list[int]) -> Iterator[_Row]:
        """SQL would scan the whole view for so many scattered subjects."""
        wanted = np.array(entities, np.int32)
        for shelf in self._fetcher.snapshot.build.index.spanning(wanted):
            starts, counts = runs_of(shelf.nodes["s"], wanted)
            if len(rows := spans(starts, np.minimum(counts, self._most))):
                columns = (shelf.columns[name].take(rows).to_pylist() for name in ("s", "o", "text"))
                for entity, node, text in zip(*columns, strict=True):
                    yield entity, shelf.predicate, node, text, shelf.type

    def _queried(self, entities: list[int]) -> Iterator[_Row]:
        snapshot = self._fetcher.snapshot
        golden = Golden(snapshot, entities) if self._golden else None
        cursor = golden.cursor() if golden else snapshot.cursor()
        about = snapshot.statements_about(entities)
        cursor.execute(f"CREATE TEMP TABLE own AS FROM {about} WHERE {among('s', entities)}")
        rows, order = (golden.table("own"), "record") if golden else ("own WHERE repeats = 0", "source")
        query = f"""SELECT s, p, o, text, type::VARCHAR,
                row_number() OVER (PARTITION BY s, p ORDER BY {order}, text, o) AS place
            FROM {rows} QUALIFY place <= {self._most} ORDER BY place"""
        for entity, predicate, node, text, kind, _ in cursor.execute(query).fetchall():
            yield entity, snapshot.dictionary.text(predicate), node, text, kind


def nodes_of(facts: Iterable[Fact]) -> list[int]:
    return [fact.node for fact in facts if fact.node is not None]
