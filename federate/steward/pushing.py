"""Rows that are pushed over a source's own: lifted, matched and resolved without a build."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from federate.base.records import NODE_MASK, SOURCE_SHIFT, record_name, record_prefix
from federate.lift.lifted import Lifted
from federate.lift.placeholders import find_fused
from federate.lift.pushed import Digest, Push
from federate.lift.statements import Fragment
from federate.query.rules import Rules
from federate.rdf.terms import SAME_AS
from federate.resolve.claims import stated_claims
from federate.resolve.history import NONE
from federate.resolve.links import Links, shared_key_in, stated_by
from federate.snapshot.golden_rules import check_dates
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import fragments_of
from federate.snapshot.tables import Member, Said, Voided
from federate.snapshot.writing import claim_columns, stated_columns
from federate.steward.draft import Draft, NeedsBuildError, rows_of
from federate.steward.rematching import SourceGraph, rematch


def as_seen_by(snapshot: Snapshot, name: str, pushes: Sequence[Push]) -> list[Push]:
    """The pushes, each with the digest of the rows that it overrides in this build."""
    hasher, source = snapshot.lineage.kept(Rules).lifter(name).hasher(), snapshot.sources.index(name)
    keys = hasher.keys(pa.array([push.key for push in pushes], pa.string())).tolist()
    digests = {row.key: row.digest for row in snapshot.tables.keys.find("key", keys) if row.source == source}
    columns = snapshot.manifest.keyed[name].digested
    return [
        push._replace(
            seen=Digest(digests.get(key, 0), columns, hasher.key_check, snapshot.manifest.headers[name])
        )
        for push, key in zip(pushes, keys, strict=True)
    ]


def lift_into(draft: Draft, name: str, pushes: Sequence[Push]) -> tuple[Lifted, list[Fragment]]:
    """Also gives the rows' own statements, under the draft's ids."""
    lifted = draft.before.lineage.kept(Rules).lifter(name).lift_pushed(pushes, str(draft.version))
    ids = draft.nodes(lifted.nodes.to_pylist()).astype(np.int32)
    return lifted, [
        fragment.renumbered(ids.take) for fragment in lifted.fragments if fragment.rows is not None
    ]


def apply_pushes(draft: Draft, name: str, pushes: Sequence[Push]) -> tuple[Lifted, set[int]]:
    """Also gives the records that the rows describe, now or before."""
    if not draft.before.manifest.keyed[name].reads_rows_alone:
        raise NeedsBuildError
    source, rules = draft.policy.sources.index(name), draft.before.lineage.kept(Rules)
    keys = rules.lifter(name).hasher().keys(pa.array([push.key for push in pushes], pa.string())).tolist()
    lifted, fragments = lift_into(draft, name, pushes)
    check_dates(draft.before.manifest.golden, fragments, draft.tables.dictionary)
    by_row = np.repeat(keys, [len(push.rows) for push in pushes])
    new = rows_of("stated", stated_columns(source, fragments, by_row, draft.tables.dictionary))
    old, minted, withheld = (
        {row for row in table.exactly("key", keys) if row.record >> SOURCE_SHIFT == source}
        for table in (draft.tables.stated, draft.tables.minted, draft.tables.withheld)
    )
    subjects = {row.record for rows in (old, minted, withheld, new) for row in rows}
    nodes = {record & NODE_MASK for record in subjects}
    before = SourceGraph(draft, source).about(nodes)
    quarantine = None
    if name in draft.before.manifest.witnesses:
        from federate.steward.quarantining import Quarantine  # slow to import

        quarantine = Quarantine(draft, source, subjects)

    built = old - draft.tables.stated.find_added("key", keys)
    voided = {Voided(row.record) for rows in (built, minted) for row in rows}
    draft.replace("voided", (), voided - draft.tables.voided.find("record", nodes))
    draft.replace("minted", minted, ())
    draft.replace("stated", old, new)
    draft.replace("withheld", withheld, ())
    _refuse_shared_keys(draft, rules, source, subjects)
    if quarantine:
        focus, verdict = quarantine.judge()
        before |= SourceGraph(draft, source).about(focus - nodes)
        spelt = dict(zip(keys, (push.key for push in pushes), strict=True))
        subjects |= quarantine.enforce(focus, verdict, {row.record: spelt[row.key] for row in new})
        nodes |= focus
    graph = SourceGraph(draft, source)
    after = graph.about(nodes)

    linked = _restate_claims(draft, source, subjects)
    named = {record for record in subjects if not draft.tables.iri(record).startswith("_:")}
    present = named & (linked | {row.record for row in after})
    members = draft.tables.members.exactly("record", named)
    kept = {row for row in members if row.record in present}
    joined = {Member(record, NONE) for record in present - {row.record for row in members}}
    draft.unsettle(row.record for row in draft.replace("members", members, kept | joined))
    # A group of IRIs without a record exists only while some source refers to one of them.
    objects = {row.object for row in before ^ after if row.object >= 0}
    claimed = {
        end for column in "ab" for row in draft.tables.claims.find(column, objects) for end in (row.a, row.b)
    }
    draft.unsettle(end for end in claimed if end & NODE_MASK in objects)

    rematch(draft, graph, source, before ^ after)
    return lifted, named


def _restate_claims(draft: Draft, source: int, subjects: set[int]) -> set[int]:
    """Renews what the subjects say with owl:sameAs, and gives those that say anything."""
    tables, policy = draft.tables, draft.policy
    origin, same_as = policy.origins.index(stated_by(policy.sources[source])), tables.dictionary.find(SAME_AS)
    old = {row for row in tables.claims.exactly("a", subjects) if row.origin == origin}
    voided = {row.record for row in tables.voided.exactly("record", subjects)}
    said = [Said(*row[2:]) for row in tables.stated.exactly("record", subjects) if row.predicate == same_as]
    claims = stated_claims(policy, source, fragments_of(said, tables.dictionary), tables.dictionary)
    new = rows_of("claims", [claim_columns(Links.of(policy.origins, list(claims)), True)])
    new |= {row for row in draft.build.tables.claims.exactly("a", subjects - voided) if row.origin == origin}
    draft.unsettle(end for claim in draft.replace("claims", old, new) for end in (claim.a, claim.b))
    return {claim.a for claim in new}


def _refuse_shared_keys(draft: Draft, rules: Rules, source: int, subjects: set[int]) -> None:
    """Rows that are, or would be, kept apart under one IRI take other names wherever they are mentioned."""
    tables, policy, name = draft.tables, draft.policy, draft.policy.sources[source]
    apart = [
        node
        for record in subjects
        for node in (
            record,
            *tables.dictionary.starting_with(record_name(policy.base, name, tables.iri(record)) + "/"),
        )
    ]
    if any(policy.origins[row.origin] == shared_key_in(name) for row in tables.holds.find("record", apart)):
        raise NeedsBuildError

    # A group whose records are all quarantined is held nowhere.
    prefix = record_prefix(policy.base, name)
    if any(tables.iri(row.record).startswith(prefix) for row in tables.quarantined.find("record", apart)):
        raise NeedsBuildError

    stated = draft.keyed_statements(subjects) | tables.withheld.exactly("record", subjects)
    if len({(row.record, *row[:2]) for row in stated}) == len({row.record for row in stated}):
        return
    rows = {row: number for number, row in enumerate({row[:2] for row in stated})}
    fragments = fragments_of(
        [Said(*row[2:]) for row in stated], tables.dictionary, [rows[row[:2]] for row in stated]
    )
    nodes = np.unique([node for row in stated for node in (row.record & NODE_MASK, row.object) if node >= 0])
    if find_fused(
        tables.dictionary.take(nodes),
        [fragment.renumbered(lambda ids: nodes.searchsorted(ids).astype(np.int32)) for fragment in fragments],
        rules.matched,
        pa.chunked_array([[str(key) for key, _ in rows]]),
        source in policy.unique,
    ):
        raise NeedsBuildError
