"""The history around some IRIs, as text that can be edited before a build reads it."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.records import NODE_MASK, Ids, record_namespace
from federate.ledger import history
from federate.ledger.ledger import Transaction, head_of
from federate.rdf.dictionary import Dictionary
from federate.resolve.history import NONE, History
from federate.resolve.policy import Policy

Record = tuple[str | None, str | None]  # a source and an IRI


class Name(NamedTuple):
    leads: str
    born: int
    namer: Record


class Past:
    """All that was published, with what was written since the build."""

    def __init__(
        self, transaction: Transaction, ledger: Path, policy: Policy, renames: Mapping[str, str] = {}
    ) -> None:
        self.policy, build = policy, head_of(transaction).build
        layers = [
            history.read_files(ledger, build, policy.sources, renames) if build else history.EMPTY,
            history.read_notes(transaction, policy.sources),
        ]
        self.dictionary, ids = Dictionary.of([layer.iris for layer in layers])
        self.history = History.layered(
            [one.history.renumbered(n) for one, n in zip(layers, ids, strict=True)]
        )

    def nodes(self, iris: Collection[str]) -> Ids:
        return self.dictionary.find_all(pa.array(list(iris), pa.large_string()))

    def texts(self, ids: Ids) -> list[str]:
        return list(self.dictionary.take(pa.array(ids & NODE_MASK, mask=ids == NONE)).to_pylist())

    def records(self, ids: Ids) -> list[Record]:
        sources = (None if record == NONE else self.policy.source_of(record) for record in ids.tolist())
        return list(zip(sources, self.texts(ids), strict=True))


class Excerpt:
    """The whole entities of the records with these IRIs, and the names that bear on them."""

    def __init__(self, past: Past, iris: Collection[str]) -> None:
        known, nodes = past.history, past.nodes(iris)
        entities = known.entity[np.isin(known.record & NODE_MASK, nodes)]
        at = np.flatnonzero(np.isin(known.entity, entities))
        self.members = dict(zip(past.records(known.record[at]), past.texts(known.entity[at]), strict=True))
        near = np.concatenate([nodes, known.leads[np.isin(known.node, nodes)]])
        at = np.flatnonzero(np.isin(known.node, near) | np.isin(known.namer & NODE_MASK, nodes))
        rows = map(Name, past.texts(known.leads[at]), known.born[at].tolist(), past.records(known.namer[at]))
        self.names = dict(zip(past.texts(known.node[at]), rows, strict=True))
        self._namespace = record_namespace(past.policy.base)
        self._members, self._names = dict(self.members), dict(self.names)

    def move_namers(self, moves: Mapping[Record, Record], until: int | None = None) -> None:
        """Of the IRIs given `until` that version. One that is a record's name stays with its key."""
        for iri, name in self.names.items():
            is_earlier = until is None or name.born <= until
            if name.namer in moves and is_earlier and not iri.startswith(self._namespace):
                self.names[iri] = name._replace(namer=moves[name.namer])

    def save(self, transaction: Transaction) -> set[str]:
        """Gives the entities that records were taken from, which the change feed must still account for."""
        moved = [
            key for key in self._members | self.members if self._members.get(key) != self.members.get(key)
        ]
        history.note(
            transaction,
            head_of(transaction).version,
            [(*record, self.members.get(record)) for record in moved],
            [(iri, n.leads, n.born, *n.namer) for iri, n in self.names.items() if n != self._names.get(iri)],
        )
        return {self._members[record] for record in moved if record in self._members}
