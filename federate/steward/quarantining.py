"""Judges the records that pushed rows bear on, and moves them into quarantine or out of it."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pyarrow as pa

from federate.base.records import NODE_MASK, SOURCE_SHIFT
from federate.lift.origins import ORIGINS
from federate.lift.pushed import LABEL
from federate.quality.screening import Screen, Verdict
from federate.rdf.terms import BLANK_PREFIX
from federate.resolve.links import stated_by
from federate.snapshot.stored import StoredBuild, fragments_of, rows_in
from federate.snapshot.tables import Quarantined, Said, Voided
from federate.steward.draft import Draft, NeedsBuildError
from federate.steward.rematching import SourceGraph

_MOST_NODES = 10_000


def _screen_of(build: StoredBuild) -> Screen:
    return Screen(build.folder, build.project.config, build.manifest.hierarchy)


class Quarantine:
    """Of one source, in a draft. Make it before the rows change, and then call `judge` and `enforce`."""

    def __init__(self, draft: Draft, source: int, subjects: set[int]) -> None:
        self._draft, self._source, self._name = draft, source, draft.policy.sources[source]
        self._screen, self._facts = (
            draft.before.lineage.kept(_screen_of),
            draft.before.manifest.witnesses[self._name],
        )
        self._reach, self._iri = self._screen.reach(self._name), cache(draft.tables.iri)
        if not self._reach.is_bounded or self._reach.has_own_classes(list(self._facts)):
            raise NeedsBuildError
        self._graph, self._nodes = SourceGraph(draft, source), {record & NODE_MASK for record in subjects}
        self._before = self._about(self._nodes)

    def judge(self) -> tuple[set[int], Verdict]:
        """The nodes whose verdict may have changed, and that verdict."""
        self._graph, dictionary = SourceGraph(self._draft, self._source), self._draft.tables.dictionary
        changed = {row.record & NODE_MASK for row in self._before ^ self._about(self._nodes)}
        focus = self._with_blanks(self._nodes | self._walk(changed, backwards=True))
        witnesses = {node for nodes in self._facts.values() for node in nodes}
        fragments = fragments_of(self._about(self._walk(focus | witnesses, backwards=False)), dictionary)
        holders = self._reach.holders(fragments, dictionary)
        if holders.keys() != self._facts.keys() or any(
            witnesses.isdisjoint(n.tolist()) for n in holders.values()
        ):
            raise NeedsBuildError  # the source has begun, or may have ceased, to give a property
        return focus, self._screen.judge(self._name, fragments, dictionary, np.fromiter(focus, np.int32))

    def enforce(self, focus: set[int], verdict: Verdict, keys: dict[int, str]) -> set[int]:
        """Gives the records that left the view or came back. `keys` are the pushed ones, by record."""
        draft, tables = self._draft, self._draft.tables
        if len(verdict.reasons) and draft.build.project.config.sources[self._name].on_violation == "stop":
            rows = [{"iri": self._iri(r), "file": LABEL, "key": key} for r, key in keys.items()]
            origins = pa.Table.from_pylist(rows, ORIGINS)
            raise self._screen.refusal(self._name, verdict, tables.dictionary, origins)
        records = self._records(focus)
        failing = self._records(node for node in focus if verdict.is_withheld[node])
        leaving, returning = (
            draft.keyed_statements(failing),
            tables.withheld.exactly("record", records - failing),
        )
        minted = tables.minted.exactly("record", failing)
        origin = draft.policy.origins.index(stated_by(self._name))
        if any(
            row.origin == origin for row in draft.build.tables.claims.exactly("a", [r.record for r in minted])
        ):
            raise NeedsBuildError  # a build keeps such a record's owl:sameAs only as links
        moved = {row.record for row in leaving | returning}
        voided = set(map(Voided, moved))
        draft.replace("voided", (), voided - tables.voided.exactly("record", moved))
        draft.replace("minted", minted, ())
        draft.replace("stated", tables.stated.exactly("record", failing), returning)
        draft.replace("withheld", returning, leaving - tables.withheld.exactly("record", failing))
        reasons = zip(*(column.to_pylist() for column in verdict.reasons.columns), strict=True)
        new = {Quarantined(self._source << SOURCE_SHIFT | node, reason) for node, reason in reasons}
        draft.replace("quarantined", tables.quarantined.exactly("record", records), new)
        return moved

    def _records(self, nodes: Iterable[int]) -> set[int]:
        return {self._source << SOURCE_SHIFT | node for node in nodes}

    def _about(self, nodes: set[int]) -> set[Said]:
        """Whether it is in the view or not."""
        if len(nodes) > _MOST_NODES + len(self._nodes):
            raise NeedsBuildError
        withheld = self._draft.tables.withheld.exactly("record", self._records(nodes))
        return self._graph.about(nodes) | {Said(*row[2:]) for row in withheld}

    def _referrers(self, nodes: set[int]) -> list[Said]:
        found = self._draft.build.referrers(self._draft.tables, nodes)
        found = found.filter(np.asarray(found["record"]) >> SOURCE_SHIFT == self._source)
        if len(found) > _MOST_NODES + len(self._nodes):
            raise NeedsBuildError
        withheld = self._draft.tables.withheld.exactly("object", nodes)
        return [
            *rows_in(found),
            *(Said(*row[2:]) for row in withheld if row.record >> SOURCE_SHIFT == self._source),
        ]

    def _walk(self, start: set[int], backwards: bool) -> set[int]:
        """To the nodes that the shapes read from these, or from which they read these."""
        nodes, frontier = set(start), start
        for _ in range(self._reach.depth):
            said = self._referrers(frontier) if backwards else self._about(frontier)
            steps = (
                row for row in said if row.object >= 0 and self._iri(row.predicate) in self._reach.through
            )
            frontier = {row.record & NODE_MASK if backwards else row.object for row in steps} - nodes
            nodes |= frontier
        return nodes

    def _with_blanks(self, start: set[int]) -> set[int]:
        """A blank node and what leads to it share their fate."""
        nodes, frontier = set(start), start if self._draft.tables.dictionary.has_blanks else set()
        while frontier:
            objects = {row.object for row in self._about(frontier) if row.object >= 0}
            owners = {row.record & NODE_MASK for row in self._referrers(self._blanks(frontier))}
            frontier = (self._blanks(objects) | owners) - nodes
            nodes |= frontier
        return nodes

    def _blanks(self, nodes: set[int]) -> set[int]:
        return {node for node in nodes if self._iri(node).startswith(BLANK_PREFIX)}
