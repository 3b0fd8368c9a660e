"""Matches again the records whose statements a write has changed."""

from collections.abc import Collection
from functools import cache

import numpy as np
import pyarrow as pa

from federate.base.records import NODE_MASK, SOURCE_SHIFT
from federate.lift.corpus import Corpus
from federate.lift.statements import Fragment
from federate.match.index import Values, cleaned_values
from federate.match.rules import links_among
from federate.match.values import Side, condition_values, members
from federate.query.rules import Rules
from federate.rdf.terms import RDF_TYPE
from federate.resolve.closure import REASONS, Refusal
from federate.resolve.linkmaps import held_of, pairing_of
from federate.snapshot.stored import fragments_of, rows_in
from federate.snapshot.tables import Hold, Link, Reading, Said
from federate.snapshot.writing import held_columns
from federate.sparql.paths import Reach, reach_of
from federate.steward.draft import Draft, NeedsBuildError, rows_of


class SourceGraph:
    """What one source says in a draft, read as far as it is asked for."""

    def __init__(self, draft: Draft, source: int, instead: Collection[Said] = ()) -> None:
        self._draft, self._source = draft, source
        self._known: dict[int, set[Said]] = {}
        for row in instead:
            self._known.setdefault(row.record & NODE_MASK, set()).add(row)

    def about(self, nodes: Collection[int]) -> set[Said]:
        if missing := set(nodes).difference(self._known):
            self._known |= {node: set() for node in missing}
            for row in self._own(self._draft.build.said_about(self._draft.tables, missing)):
                self._known[row.record & NODE_MASK].add(row)
        return {row for node in nodes for row in self._known[node]}

    def walk(self, start: set[int], reach: Reach, steps: float, backwards: bool = False) -> set[int]:
        """The nodes that so many steps of the paths can lead to, or with `backwards` come from."""
        iri = cache(self._draft.tables.iri)
        along, against = (
            (reach.goes_against, reach.goes_along) if backwards else (reach.goes_along, reach.goes_against)
        )
        nodes, frontier = set(start), start
        while frontier and (steps := steps - 1) >= 0:
            reached = {
                row.object for row in self.about(frontier) if row.object >= 0 and along(iri(row.predicate))
            }
            if backwards or reach.against:
                incoming = self._own(self._draft.build.referrers(self._draft.tables, frontier))
                reached |= {row.record & NODE_MASK for row in incoming if against(iri(row.predicate))}
            frontier = reached - nodes
            nodes |= frontier
        return nodes

    def values(self, name: str, side: Side, nodes: set[int]) -> Values:
        """The cleaned values of those nodes that are of the LinkMap's class."""
        reach, dictionary = reach_of(side.paths), self._draft.tables.dictionary
        said = self.about(self.walk(nodes, reach, reach.length - (not reach.against)))
        sources: list[list[Fragment]] = [[] for _ in range(self._source)] + [fragments_of(said, dictionary)]
        corpus = Corpus(dictionary, sources, np.zeros(0, bool))
        is_member = np.zeros(len(dictionary), bool)
        is_member[list(nodes)] = members(corpus, side)[list(nodes)]
        raw = [condition_values(corpus, [side], [is_member], index) for index in range(len(side.paths))]
        return cleaned_values(self._draft.before.lineage.kept(Rules).built[name].linkmap, raw)

    def _own(self, said: pa.Table) -> list[Said]:
        return [row for row in rows_in(said) if row.record >> SOURCE_SHIFT == self._source]


def rematch(draft: Draft, graph: SourceGraph, source: int, changed: Collection[Said]) -> None:
    """`changed` are the statements that the source has gained or lost."""
    rules, iri = draft.before.lineage.kept(Rules), cache(draft.tables.iri)
    for name, sides in rules.sides.items():
        for side in (side for side in sides if side.position == source):
            if not rules.reads(name, side):
                # Its first records give the model something to learn from.
                said = graph.about({row.record & NODE_MASK for row in changed})
                types = {
                    iri(row.object) for row in said if row.object >= 0 and iri(row.predicate) == RDF_TYPE
                }
                if types.intersection(side.classes):
                    raise NeedsBuildError
                continue
            reach = reach_of(side.paths)
            start = {
                row.record & NODE_MASK
                for row in changed
                if reach.goes_along(iri(row.predicate)) or iri(row.predicate) == RDF_TYPE
            }
            start |= {
                row.object for row in changed if row.object >= 0 and reach.goes_against(iri(row.predicate))
            }
            if nodes := graph.walk(start, reach, reach.length - 1, backwards=True):
                records = [source << SOURCE_SHIFT | node for node in nodes]
                relink(draft, rules, name, records, graph.values(name, side, nodes))


def relink(draft: Draft, rules: Rules, name: str, records: list[int], values: Values) -> int:
    """Gives the records these values, and counts the pairs that it compared."""
    config = draft.build.project.config
    linkmap, index = config.linkmaps[name], rules.index(name, draft.tables)
    old, new = _readings(name, index.values_of(np.array(records, np.int64))), _readings(name, values)
    changed = {row.record for row in old ^ new}
    if not changed:
        return 0
    if linkmap.window:
        raise NeedsBuildError
    stored = [row for row in draft.tables.readings.exactly("record", changed) if row.linkmap == name]
    marks = [Reading(record, name, -1, "") for record in changed]
    draft.replace("readings", stored, [*marks, *(row for row in new if row.record in changed)])

    origin = draft.policy.origins.index(rules.origin(name))
    if linkmap.learn:
        from federate.steward.regrouping import regroup  # slow to import

        group, grouped = regroup(draft, rules, name, index, changed)
        _, links, holds = _matched_together(draft, origin, group)
        columns, crowds, compared = grouped.pairs[1:], grouped.held, grouped.pairs_compared
    else:
        start = changed.union(index.candidates(values).tolist())
        group, links, holds = _matched_together(draft, origin, start)
        unchanged = index.values_of(np.array([*group.difference(records)], np.int64))
        both = [
            pa.concat_tables([kept, own.filter(np.isin(own["record"], list(group)))])
            for kept, own in zip(unchanged, values, strict=True)
        ]
        found = links_among(linkmap, both, pairing_of(config, name), linkmap.max_group or config.max_group)
        columns, crowds = (found.a, found.b, found.score), held_of(rules.origin(name), found)
        compared = found.pairs_compared

    refusals = {link[:4]: link.refusal for link in links}
    a, b, score = (np.asarray(column).tolist() for column in columns)
    scored = ((origin, *link) for link in zip(a, b, score, strict=True))
    relinked = draft.replace("links", links, [Link(*link, refusals.get(link, 0)) for link in scored])
    draft.unsettle(end for link in relinked for end in (link.a, link.b))
    held = held_columns(draft.policy.origins, crowds)
    draft.replace("holds", holds, rows_of("holds", [held]))
    return compared


def _matched_together(draft: Draft, origin: int, start: set[int]) -> tuple[set[int], set[Link], set[Hold]]:
    """The records that one LinkMap's links and held groups connect with these, and those links and groups."""
    tables, records, frontier = draft.tables, set(start), start
    links, holds = set[Link](), set[Hold]()

    def crowds(column: str, values: Collection[int]) -> set[Hold]:
        found = tables.holds.exactly(column, values)
        return {row for row in found if row.origin == origin and row.reason != REASONS[Refusal.TIE]}

    while frontier:
        near = {link for link in tables.links_of(frontier) if link.origin == origin}
        held = crowds("first", {row.first for row in crowds("record", frontier) - holds})
        links, holds = links | near, holds | held
        frontier = {
            *(end for link in near for end in (link.a, link.b)),
            *(row.record for row in held),
        } - records
        records |= frontier
    return records, links, holds


def _readings(name: str, values: Values) -> set[Reading]:
    return {
        Reading(record, name, condition, text)
        for condition, table in enumerate(values)
        for record, text in zip(table["record"].to_pylist(), table["text"].to_pylist(), strict=True)
    }
