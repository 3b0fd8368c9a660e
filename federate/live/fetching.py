"""One request's reads from live sources, and the snapshot that has what they gave."""

import time
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from federate.base.deadline import Deadline
from federate.base.records import NODE_MASK, record_ids
from federate.errors import SourceError
from federate.live.wanted import Reply, Wanted
from federate.live.widening import LiveRows
from federate.rdf.terms import RESOURCE, Term
from federate.resolve.history import NONE
from federate.snapshot.snapshot import Snapshot

REQUESTS_AT_A_TIME = 8
DEFAULT_SECONDS = 60
_SHORT_LIST = 500


class Sent(NamedTuple):
    source: str
    request: str
    rows: int
    seconds: float


class Fetcher:
    """With `partial`, a source that fails goes into `missing` instead of failing the request."""

    def __init__(self, snapshot: Snapshot, deadline: Deadline | None = None, partial: bool = False) -> None:
        self._built, self._deadline, self._partial = snapshot, deadline or Deadline(DEFAULT_SECONDS), partial
        self.sources, self._rows = snapshot.manifest.live, LiveRows(snapshot)
        self._had: dict[str, list[Wanted]] = {name: [] for name in self.sources}
        self.replies: list[tuple[str, Reply]] = []
        self.sent: list[Sent] = []
        self.missing: list[str] = []

    @property
    def snapshot(self) -> Snapshot:
        return self._rows.snapshot

    def holders(self, predicates: Collection[str] | None) -> list[str]:
        """The live sources that may have statements with one of these predicates."""
        return [
            name
            for name, own in self.sources.items()
            if predicates is None or not set(own).isdisjoint(predicates)
        ]

    def fetch(self, needs: Iterable[Wanted], among: Collection[str] | None = None) -> None:
        """The subjects and objects wanted are entities, and sources are asked under all their IRIs."""
        asked = []
        for need in map(self._under_aliases, needs if self.sources else ()):
            for name in self.holders(need.predicates):
                wanted = self._with_seen_keys(name, need)
                is_open = name not in self.missing and not any(had.covers(wanted) for had in self._had[name])
                if (
                    is_open
                    and (among is None or name in among)
                    and frozenset() not in (wanted.subjects, wanted.objects)
                ):
                    self._had[name].append(wanted)
                    asked.append((name, self._of_own_records(name, wanted)))
        if asked:
            with ThreadPoolExecutor(REQUESTS_AT_A_TIME) as pool:
                replies = [
                    (name, reply)
                    for (name, _), found in zip(
                        asked, pool.map(self._read, *zip(*asked, strict=True)), strict=True
                    )
                    for reply in found
                ]
            self.replies += replies
            self._rows.add(replies)

    def about(self, entities: Iterable[int], predicates: Collection[str] | None = None) -> Wanted:
        iris = frozenset(map(self.snapshot.dictionary.text, entities if self.sources else ()))
        return Wanted(None if predicates is None else frozenset(predicates), iris)

    def deadline_for(self, is_silent: bool) -> Deadline:
        return self._deadline.half() if is_silent or self._partial else self._deadline

    def failed(self, error: SourceError) -> None:
        if not self._partial:
            raise error
        if error.source not in self.missing:
            self.missing.append(error.source)

    def aliases(self, iris: Collection[str]) -> frozenset[str]:
        """Every IRI under which a source may mean these entities."""
        tables = self._built.tables
        nodes = [node for node in tables.dictionary.find_all(list(iris)).tolist() if node >= 0]
        members = {row.record & NODE_MASK for row in tables.members.find("entity", nodes)}
        former = {row.node for row in tables.names.find("leads", nodes) if row.meaning == row.leads}
        return frozenset(
            [*iris, *tables.dictionary.take(np.fromiter(members | former, np.int64)).to_pylist()]
        )

    def _of_own_records(self, name: str, wanted: Wanted) -> Wanted:
        """From a long list of subjects, those go that the build knows, but not from this source."""
        if wanted.subjects is None or len(wanted.subjects) <= _SHORT_LIST:
            return wanted
        iris = list(wanted.subjects)
        nodes = self._built.dictionary.find_all(iris)
        entities = self._built.membership.of(record_ids(self._built.sources.index(name), nodes))
        return replace(wanted, subjects=frozenset(compress(iris, (nodes < 0) | (entities != NONE))))

    def _under_aliases(self, wanted: Wanted) -> Wanted:
        subjects, objects = wanted.subjects, wanted.objects
        if objects is not None:
            objects = objects.union(
                map(Term, self.aliases([term.text for term in objects if term.type == RESOURCE]))
            )
        return replace(wanted, subjects=None if subjects is None else self.aliases(subjects), objects=objects)

    def _with_seen_keys(self, name: str, wanted: Wanted) -> Wanted:
        """A new row that one pattern came upon must be there for the next."""
        earlier = [reply for source, reply in self.replies if source == name and reply.keys is not None]
        if not wanted.subjects:
            return wanted
        iris = list(wanted.subjects)
        new = list(compress(iris, self._built.dictionary.find_all(iris) < 0))
        keys = frozenset(key for reply in earlier for key in reply.keys_of(iris, new))
        seen = (reply.subjects() for reply in earlier if new)
        return replace(wanted, keys=keys, unseen=frozenset(new).difference(*seen))

    def _read(self, name: str, wanted: Wanted) -> Sequence[Reply]:
        from federate.live.readers import Readers
        from federate.live.sifting import sifted_reply

        readers, started = self._built.lineage.kept(Readers), time.monotonic()
        try:
            with readers.project.secrets.hidden_in_errors():
                replies = readers.of(name).read(wanted, self.deadline_for(False))
        except SourceError as error:
            self.failed(error)
            return []
        redact, seconds = readers.project.secrets.redact, time.monotonic() - started
        self.sent += [Sent(name, redact(reply.sent), reply.rows, seconds) for reply in replies]
        erased = readers.erased(self._built.version)
        return [sifted_reply(erased, name, reply, self._built.tables) for reply in replies]


def with_everything(snapshot: Snapshot) -> Snapshot:
    fetcher = Fetcher(snapshot, Deadline())
    fetcher.fetch([Wanted()])
    return fetcher.snapshot
