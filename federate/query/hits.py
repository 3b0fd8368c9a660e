"""What a list of search results shows of each entity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from federate.base.records import ABSENT, SOURCE_SHIFT
from federate.live.fetching import Fetcher
from federate.query.golden import Golden
from federate.query.labels import Summary, summaries
from federate.query.words import words_of
from federate.rdf.terms import RDF_TYPE, XSD
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import among

_MOST_DETAILS = 3
_LONGEST_DETAIL = 120
# A balance is as varied as a phone number, but nobody is known by one.
_AMOUNTS = {XSD + name for name in ("decimal", "double", "float")}


@dataclass(frozen=True)
class Detail:
    property: str
    value: str  # for a reference, its label


@dataclass(frozen=True)
class Hit(Summary):
    score: float
    sources: list[str]
    records: int
    details: list[Detail]  # a few golden values that tell namesakes apart


class _Value(NamedTuple):
    property: str
    node: int | None
    text: str


def hits(fetcher: Fetcher, scores: Mapping[int, float], words: Sequence[str]) -> list[Hit]:
    """For the entities that have the scores, in their order."""
    if not scores:
        return []
    fetcher.fetch([fetcher.about(scores)])
    snapshot = fetcher.snapshot
    values = _golden_values(snapshot, list(scores), words)
    referred = {one.node for own in values.values() for one in own if one.node is not None}
    known = summaries(snapshot, {*scores, *referred}, fetcher)
    sources: dict[int, list[int]] = {entity: [] for entity in scores}
    for record, entity in snapshot.tables.members.find("entity", scores):
        if record < ABSENT:
            sources[entity].append(record >> SOURCE_SHIFT)

    def details(entity: int) -> list[Detail]:
        label, found = f" {known[entity].label or ''} ".casefold(), dict[str, Detail]()
        for property, node, text in values[entity]:
            shown = text if node is None else known[node].label
            if shown and f" {shown.casefold()} " not in label:
                found.setdefault(property, Detail(property, shown))
        return list(found.values())[:_MOST_DETAILS]

    return [
        Hit(
            **vars(known[entity]),
            score=score,
            sources=[snapshot.sources[at] for at in sorted(set(sources[entity]))],
            records=len(sources[entity]),
            details=details(entity),
        )
        for entity, score in scores.items()
    ]


def _golden_values(snapshot: Snapshot, entities: list[int], words: Sequence[str]) -> dict[int, list[_Value]]:
    """The most telling first: those that were searched for, then those of the most varied properties."""
    golden = Golden(snapshot, entities)
    cursor = golden.cursor()
    rows = cursor.execute(
        f"""WITH own AS MATERIALIZED (FROM {snapshot.statements_about(entities)} WHERE {among("s", entities)})
        SELECT s, p, o, coalesce(text, ''), type::VARCHAR FROM {golden.table("own")}
        WHERE coalesce(length(text), 0) <= {_LONGEST_DETAIL}
        QUALIFY row_number() OVER (PARTITION BY s, p ORDER BY text, o) <= {_MOST_DETAILS}"""
    ).fetchall()
    iris = {node: snapshot.dictionary.text(node) for node in {row[1] for row in rows}}
    shown = ((iri, snapshot.view.predicates.get(iri)) for iri in iris.values())
    variety = {iri: known.objects / max(known.rows, 1) for iri, known in shown if known}
    spelt = words_of(pa.array([row[3] for row in rows], pa.string())).to_pylist()
    ranked = sorted(
        (
            not any(own.startswith(word) for own in its_words or () for word in words),
            kind in _AMOUNTS,
            node is not None,
            -variety.get(iris[predicate], 0),
            entity,
            _Value(iris[predicate], node, text),
        )
        for (entity, predicate, node, text, kind), its_words in zip(rows, spelt, strict=True)
        if iris[predicate] != RDF_TYPE
    )
    values: dict[int, list[_Value]] = {entity: [] for entity in entities}
    for *_, entity, value in ranked:
        values[entity].append(value)
    return values
