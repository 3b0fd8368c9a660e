"""Finds the entities for a record that is not stored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.records import ABSENT, NO_SOURCE, NODE_MASK, SOURCE_SHIFT
from federate.config.federation import for_source
from federate.errors import ConfigError, LimitError
from federate.lift.pushed import Push
from federate.match.index import Values, cleaned_values
from federate.match.values import VALUES
from federate.query.evidence import Condition, Share, compared
from federate.query.labels import Summary, summaries
from federate.query.records import Record, record_of
from federate.query.rules import Rules
from federate.rdf.names import role_of
from federate.resolve.closure import REASONS, Refusal
from federate.resolve.links import CANONICAL, Origin
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.table import as_batch
from federate.snapshot.tables import Said
from federate.snapshot.writing import stated_columns
from federate.steward.draft import Draft, rows_of
from federate.steward.pushing import lift_into
from federate.steward.rematching import SourceGraph
from federate.steward.rows import as_text, checked_rows

MOST_VALUES = 100
_PROBE = NO_SOURCE << SOURCE_SHIFT


@dataclass(frozen=True)
class Candidate(Summary):
    score: float
    match: bool  # whether a LinkMap would link them
    record: Record  # the entity's closest
    strategy: str
    rule: str
    conditions: list[Condition]  # `a` is the given value
    shares: list[Share]


@dataclass(frozen=True)
class Candidates:
    items: list[Candidate]


class _Hit(NamedTuple):
    match: bool
    score: float
    record: int
    origin: Origin
    conditions: list[Condition]
    shares: Sequence[Share] = ()


def match_row(snapshot: Snapshot, source: str, row: Mapping[str, object], limit: int) -> Candidates:
    """For a row as that source would have it."""
    draft, rules = Draft(snapshot, 0), snapshot.lineage.kept(Rules)
    _, fragments = lift_into(draft, source, [Push("", checked_rows(snapshot, source, [row]), "", "")])
    if not fragments:
        raise ConfigError(
            f"The mapping of '{source}' makes nothing of that row. Add its key, or match by properties."
        )
    position = snapshot.sources.index(source)
    stated = stated_columns(position, fragments, np.zeros(1, np.int64), draft.tables.dictionary)
    said = {Said(*row[2:]) for row in rows_of("stated", stated)}
    graph, nodes = SourceGraph(draft, position, said), {row.record & NODE_MASK for row in said}
    hits, matched = list[_Hit](), set[int]()
    for name, sides in rules.sides.items():
        for side in (side for side in sides if side.position == position and rules.reads(name, side)):
            values = graph.values(name, side, nodes)
            for record in {record for table in values for record in table["record"].to_pylist()}:
                matched.add(record & NODE_MASK)
                hits += _hits(
                    snapshot,
                    name,
                    [table.filter(np.asarray(table["record"]) == record) for table in values],
                    limit,
                    position,
                )
    holders = snapshot.tables.entities_of(matched or nodes)
    return _ranked(
        snapshot,
        [*(_Hit(True, 1.0, record, CANONICAL, []) for record in holders if record < ABSENT), *hits],
        limit,
    )


def match_properties(
    snapshot: Snapshot, properties: Mapping[str, object], class_name: str | None, limit: int
) -> Candidates:
    """A property goes by its IRI, its prefixed name or its last part, and a path as the LinkMap writes it."""
    rules, hits, known, used = snapshot.lineage.kept(Rules), list[_Hit](), set[str](), set[str]()
    given = {
        name: [
            text for one in (value if isinstance(value, list) else [value]) if (text := as_text(one, name))
        ]
        for name, value in properties.items()
    }
    if sum(map(len, given.values())) > MOST_VALUES:
        raise LimitError(f"A record to match has at most {MOST_VALUES} values.", 413)
    classes = set(snapshot.manifest.hierarchy.classes(snapshot.expand(class_name))) if class_name else None
    for name, sides in rules.sides.items():
        if name not in rules.built or (classes and not any(classes & set(side.classes) for side in sides)):
            continue
        linkmap, raw = rules.built[name].linkmap, []
        own = {role_of(iri) for side in sides for at in range(len(side.paths)) for iri in side.properties(at)}
        for at, condition in enumerate(linkmap.match):
            written = {for_source(condition.property, side.name) for side in sides}
            direct = {iri for side in sides for iri in side.properties(at)}
            roles = set(map(role_of, direct))
            if linkmap.learn:  # nobody wrote these paths, so one also goes by its end, if that is free
                roles |= {role_of(path.removesuffix(">")) for path in written} - own
            fitting = [
                key
                for key in given
                if key in written
                or snapshot.expand(key) in direct
                or (":" not in key and role_of(key) in roles)
            ]
            known, used = known | written, used.union(fitting)
            raw.append(pa.table(as_batch([(_PROBE, text) for key in fitting for text in given[key]], VALUES)))
        hits += _hits(snapshot, name, cleaned_values(linkmap, raw), limit)
    if not used:
        remedy = (
            f"They compare {', '.join(sorted(known))}."
            if known
            else f"There is none{f' for {class_name}' * bool(class_name)}."
        )
        raise ConfigError(
            snapshot.build.project.secrets.redact(f"No LinkMap compares any of these properties. {remedy}")
        )
    return _ranked(snapshot, hits, limit)


def _hits(
    snapshot: Snapshot, name: str, values: Values, limit: int, source: int | None = None
) -> Iterator[_Hit]:
    if not any(map(len, values)):
        return
    rules = snapshot.lineage.kept(Rules)
    index, origin = rules.index(name, snapshot.tables), rules.origin(name)
    # Several records may be one entity's, so each search finds more than the limit.
    if name in rules.learned:
        from federate.steward.weighing import most_alike  # slow to import

        threshold = rules.learned[name].trained.model.threshold
        for record, probability, shares in most_alike(snapshot, name, values, source, 3 * limit):
            yield _Hit(probability > threshold, probability, record, origin, [], shares)
        return
    records = index.similar([table["text"].to_pylist() for table in values], 3 * limit)
    probe = [table.set_column(0, "record", pa.repeat(_PROBE, len(table))) for table in values]
    both = [pa.concat_tables(parts) for parts in zip(probe, index.values_of(records), strict=True)]
    crowded = {
        row.record
        for row in snapshot.tables.holds.exactly("record", records.tolist())
        if snapshot.policy.origins[row.origin] == origin and row.reason != REASONS[Refusal.TIE]
    }
    for record, conditions in zip(
        records.tolist(), compared(snapshot, name, [(_PROBE, r) for r in records.tolist()], both), strict=True
    ):
        score = sum(condition.similarity or 0 for condition in conditions) / len(conditions)
        yield _Hit(
            all(c.holds for c in conditions) and record not in crowded, score, record, origin, conditions
        )


def _ranked(snapshot: Snapshot, hits: Sequence[_Hit], limit: int) -> Candidates:
    entities, best = snapshot.tables.entities_of(hit.record for hit in hits), dict[int, _Hit]()
    for hit in sorted(hits, key=lambda hit: (not hit.match, -hit.score, hit.origin.rank, hit.record)):
        best.setdefault(entities[hit.record], hit)
    shown = list(best.items())[:limit]
    known = summaries(snapshot, [entity for entity, _ in shown])
    return Candidates(
        [
            Candidate(
                **vars(known[entity]),
                score=round(hit.score, 6),
                match=hit.match,
                record=record_of(snapshot.policy, snapshot.tables, hit.record),
                strategy=hit.origin.strategy,
                rule=hit.origin.rule,
                conditions=hit.conditions,
                shares=list(hit.shares),
            )
            for entity, hit in shown
        ]
    )
