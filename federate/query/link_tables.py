"""Who is who, and why, as tables to export."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Mask, run_starts
from federate.base.records import ABSENT, NODE_MASK, SOURCE_SHIFT, Ids, record_prefix
from federate.cleaning.columns import one_array
from federate.ledger import decisions
from federate.query.evidence import decisions_on
from federate.resolve.claims import Holders
from federate.resolve.closure import REASONS, Refusal
from federate.resolve.links import DECISION, Links, Rank
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.table import as_batch

_PINS = pa.schema(dict.fromkeys(("record", "property", "value", "author", "time", "note"), pa.large_string()))
_LINKS = pa.schema(
    dict.fromkeys(("a", "b", "verdict", "a_source", "b_source", "strategy", "rule"), pa.large_string())
    | {"score": pa.float64()}
    | dict.fromkeys(("refusal", "author", "time", "note"), pa.large_string())
)


def member_table(snapshot: Snapshot) -> pa.Table:
    records, entities = members_of(snapshot)
    order = np.argsort(entities, kind="stable")
    take = snapshot.dictionary.take
    columns = source_names(snapshot, records[order]), take(records[order] & NODE_MASK), take(entities[order])
    return pa.table(columns, ["source", "iri", "entity"])


def held_table(snapshot: Snapshot) -> pa.Table:
    holds = snapshot.tables.holds.whole()
    holds = holds.set_column(3, "reason", holds["reason"].cast(pa.string()))
    holds = holds.sort_by([(name, "ascending") for name in ("origin", "first", "reason", "record")])
    records, origin = np.asarray(holds["record"]), np.asarray(holds["origin"])
    return pa.table(
        {
            "group": np.cumsum(run_starts(origin, np.asarray(holds["first"]), np.asarray(holds["reason"]))),
            **_origins(snapshot, origin),
            "reason": holds["reason"],
            "source": source_names(snapshot, records),
            "iri": snapshot.dictionary.take(records & NODE_MASK),
        }
    )


def link_table(snapshot: Snapshot) -> pa.Table:
    """Links and exceptions. An end goes by its IRI, unless a split has given that IRI several meanings."""
    origins, (records, entities) = snapshot.policy.origins, members_of(snapshot)
    stored, claims = snapshot.tables.links.whole(), snapshot.tables.claims.whole().filter(~pc.field("same"))
    exceptions = Holders(records).expanded(Links.between(origins, *map(np.asarray, claims.columns[:3])))
    links = Links(origins, *map(np.asarray, stored.columns[:4])).plus(exceptions)
    refusals = np.concatenate([stored["refusal"], np.zeros(len(exceptions.a), np.int8)])
    verdicts = np.where(np.arange(len(refusals)) < len(stored), refusals > 0, 2)
    order = np.lexsort([links.origin, links.b, links.a])
    links, refusals, verdicts = links.take(order), refusals[order], verdicts[order]

    meaning = np.zeros(len(snapshot.dictionary), np.int64)
    meaning[records & NODE_MASK] = entities
    split = records[meaning[records & NODE_MASK] != entities] & NODE_MASK
    decided = np.flatnonzero(links.rank == Rank.DECISION)
    behind = decisions_on(
        snapshot, list(zip(links.a[decided].tolist(), links.b[decided].tolist(), strict=True))
    )
    at = np.full(len(order), len(behind))
    at[decided] = np.arange(len(behind))
    columns = {
        **{
            end: _shown(snapshot, ids, np.isin(ids & NODE_MASK, split) | (ids >= ABSENT))
            for end, ids in (("a", links.a), ("b", links.b))
        },
        "verdict": pa.array(["same", "unsure", "different"]).take(verdicts),
        "a_source": source_names(snapshot, links.a),
        "b_source": source_names(snapshot, links.b),
        **_origins(snapshot, links.origin),
        "score": links.score,
        "refusal": pa.array([REASONS.get(refusal) for refusal in Refusal]).take(refusals),
        **{
            name: _texts([(one and getattr(one, name)) or None for one in (*behind, None)]).take(at)
            for name in ("author", "time", "note")
        },
    }
    return pa.table(columns).cast(_LINKS)


def decision_table(snapshot: Snapshot) -> pa.Table:
    """The verdicts that stand. A record goes by its IRI if it is the only one that has it."""
    with snapshot.build.ledger.reading() as transaction:
        rulings = sorted(decisions.rulings(transaction), key=lambda ruling: (ruling.decision, ruling))
        made = decisions.by_id(transaction, {ruling.decision for ruling in rulings})
    parts = {name: snapshot.policy.named(name) for ruling in rulings for name in ruling[:2]}
    nodes = snapshot.dictionary.find_all([iri for _, iri in parts.values()]).tolist()
    holders: dict[int, list[int]] = {}
    for record in snapshot.tables.entities_of(nodes):
        holders.setdefault(record & NODE_MASK, []).append(record >> SOURCE_SHIFT)
    shown = {
        name: iri if holders.get(node) == [source] else name
        for (name, (source, iri)), node in zip(parts.items(), nodes, strict=True)
    }
    sources = {name: snapshot.policy.source_of(source << SOURCE_SHIFT) for name, (source, _) in parts.items()}
    rows = [
        (
            shown[a],
            shown[b],
            verdict,
            sources[a],
            sources[b],
            *DECISION[1:],
            1.0,
            None,
            one.author,
            one.time,
            one.note or None,
        )
        for a, b, verdict, number in rulings
        for one in [made[number]]
    ]
    return pa.table(as_batch(rows, _LINKS))


def source_names(snapshot: Snapshot, records: Ids) -> pa.Array:
    return _texts([*snapshot.sources, None]).take(_source_positions(snapshot, records))


def record_names(snapshot: Snapshot, records: Ids) -> pa.Array:
    """`Snapshot.name_of`, for many at once."""
    prefixes = _texts([*(record_prefix(snapshot.manifest.base, name) for name in snapshot.sources), ""])
    parts = {
        "prefix": prefixes.take(_source_positions(snapshot, records)),
        "iri": snapshot.dictionary.take(records & NODE_MASK),
    }
    names = (
        snapshot.cursor()
        .from_arrow(pa.table(parts))
        .project("if(starts_with(iri, prefix), iri, prefix || url_encode(iri))")
    )
    return one_array(names.to_arrow_table().column(0))


def _shown(snapshot: Snapshot, records: Ids, by_name: Mask) -> pa.Array:
    iris = snapshot.dictionary.take(records & NODE_MASK)
    return pc.replace_with_mask(iris, pa.array(by_name), record_names(snapshot, records[by_name]))


def _source_positions(snapshot: Snapshot, records: Ids) -> Ids:
    """The position after the last for an IRI without a source."""
    return np.asarray(np.minimum((records & ~ABSENT) >> SOURCE_SHIFT, len(snapshot.sources)))


def members_of(snapshot: Snapshot) -> tuple[Ids, Ids]:
    members = snapshot.tables.members.whole().filter(pc.field("record") < ABSENT).sort_by("record")
    return np.asarray(members["record"]), np.asarray(members["entity"]).astype(np.int64)


def _origins(snapshot: Snapshot, positions: Ids) -> dict[str, pa.Array]:
    origins = snapshot.policy.origins
    return {
        part: _texts([getattr(origin, part) for origin in origins]).take(positions)
        for part in ("strategy", "rule")
    }


def _texts(texts: Sequence[str | None]) -> pa.Array:
    return pa.array(texts, pa.large_string())


def pin_table(snapshot: Snapshot) -> pa.Table:
    """The pins that stand, oldest first."""
    with snapshot.build.ledger.reading() as transaction:
        made = decisions.by_id(transaction, [pin.decision for pin in decisions.pins(transaction)])
    rows = [
        (one.a[-1], one.property, one.value, one.author, one.time, one.note or None)
        for _, one in sorted(made.items())
        if one.state == "standing"
    ]
    return pa.table(as_batch(rows, _PINS))
