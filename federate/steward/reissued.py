"""What reissued keys mean for resolving, and a steward's answer taking effect."""

import json
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from federate.base.former_holders import is_former
from federate.base.records import NO_SOURCE
from federate.errors import ConflictError, NotFoundError
from federate.ledger import decisions, reissues
from federate.ledger.ledger import Transaction
from federate.ledger.reissues import Reissue, set_aside
from federate.ledger.renaming import move_records
from federate.resolve.links import DECISION, REISSUED, Rank
from federate.resolve.policy import Policy
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.tables import Claim
from federate.steward.draft import Draft, NeedsBuildError
from federate.steward.reclosing import Published


def kept_apart(found: Iterable[Reissue]) -> list[tuple[str, str]]:
    """The exceptions that keep each present holder out of the former one's entity."""
    return [(one.record, other) for one in found for other in one.others if other != one.record]


def with_former_holders(listed: pa.Table, found: Sequence[Reissue], policy: Policy) -> pa.Table:
    """The LinkSets' rows, as they are meant now."""
    if not (found := [one for one in found if one.partners]):
        return listed
    names = pa.array([name for one in found for name in one.names(policy)], listed["a"].type)
    is_named = pc.or_(pc.is_in(listed["a"], names), pc.is_in(listed["b"], names))
    rows = listed.filter(is_named).to_pylist()
    for row in rows:
        row["a"], row["b"] = set_aside(found, policy, row["a"], row["b"])
    return pa.concat_tables([listed.filter(pc.invert(is_named)), pa.Table.from_pylist(rows, listed.schema)])


def question_on(snapshot: Snapshot, given: str) -> Reissue:
    """The record's open question, or else its latest, whose answer can then be changed."""
    iri = snapshot.expand(given)
    with snapshot.build.ledger.reading() as transaction:
        found = reissues.select(transaction, "coalesce(lifted, 'same') = 'same'")
        found += reissues.unanswered(transaction)
    latest = {one.record: one for one in found if iri in (one.record, snapshot.policy.named(one.record)[1])}
    if len(latest) != 1:
        remedy = f"is held in several sources. Name one record: {', '.join(latest)}"
        raise NotFoundError(f"<{iri}> {remedy if latest else 'is not held as a reissued key.'}")
    return latest.popitem()[1]


def refuse_late_answers(transaction: Transaction, since: int) -> None:
    """An answer renames records in the ledger, which a build that has read it cannot catch up with."""
    if any(is_former(name) for pair in decisions.pairs_changed(transaction, since) for name in pair):
        raise NeedsBuildError


def apply_answers(draft: Draft, transaction: Transaction, since: int) -> Published:
    """Gives the former holder's past to the present one, or takes it back. Returns the history to go by."""
    members = draft.before.tables.members
    changed = (name for pair in decisions.pairs_changed(transaction, since) for name in pair)
    for asked in reissues.named_in(transaction, changed):
        [one] = reissues.select(transaction, "id = ?", asked.id)  # another answer may have renamed it
        if one.lifted not in (None, "same"):
            continue
        is_same, names = reissues.verdicts(transaction, [one]) == ["same"], one.names(draft.policy)
        names = {former: name for name, former in names.items()} if is_same else names
        ids = draft.references([*names, *names.values()])
        moves = {ids[old]: ids[new] for old, new in names.items()}
        if is_same != bool(one.lifted):
            # This write then takes those decisions in again, under their new names.
            query = "UPDATE decisions SET version = ? WHERE id = ?"
            transaction.executemany(
                query, [(draft.version, n) for n in move_records(transaction, names, one)]
            )
            reissues.store(transaction, [one._replace(lifted="same" if is_same else None)])
            if not is_same and one.others:
                members = members.patched(members.exactly("record", moves), ())
        _restate_claims(draft, transaction, ids)
        tables = draft.tables
        pins = tables.pins.exactly("record", moves) | tables.pins.exactly("fallback", moves)
        draft.replace("pins", {pin for pin in pins if pin.decision <= one.last_decision}, ())
        named = [
            row
            for row in tables.names.exactly("namer", moves)
            if row.born <= one.version and draft.policy.named(tables.iri(row.node))[0] == NO_SOURCE
        ]
        draft.replace("names", named, [row._replace(namer=moves[row.namer]) for row in named])
        draft.unsettle(ids.values())
    return Published(members, draft.tables.names)


def take_back_holds(transaction: Transaction, policy: Policy, build: str) -> None:
    """For a rollback to the build, in which the former holders have their keys again."""
    found = reissues.select(transaction, "build = ?", build)
    is_rekeyed = any(transaction.execute("SELECT 1 FROM key_maps WHERE build = ?", [build]))
    if is_rekeyed or any(one.lifted == "returned" for one in found):
        raise ConflictError(
            "The current build moved decisions to other keys, so it cannot be rolled back. "
            "Restore the source, and run `federate build`, or `federate rekey` with the map reversed."
        )
    names = {former: name for one in found if not one.lifted for name, former in one.names(policy).items()}
    transaction.execute("DELETE FROM reissues WHERE build = ?", [build])
    if names:
        move_records(transaction, names, found[0])


def _restate_claims(draft: Draft, transaction: Transaction, ids: dict[str, int]) -> None:
    paired = reissues.select(transaction, "coalesce(lifted, 'same') = 'same' AND partners != '[]'")
    policy, origins = draft.policy, draft.policy.origins
    decided, apart = origins.index(DECISION), origins.index(REISSUED)
    old = {
        claim
        for end in "ab"
        for claim in draft.tables.claims.exactly(end, ids.values())
        if origins[claim.origin].rank <= Rank.LINKSET
    }

    def as_written(end: int) -> str:
        name = policy.name_of(end, draft.tables.iri(end))
        for one in paired:
            name = {former: own for own, former in one.names(policy).items()}.get(name, name)
        return name

    listed = [one for one in paired if not one.lifted]
    near = """lifted IS NULL AND (record IN (SELECT value FROM json_each(?1))
        OR EXISTS (SELECT 1 FROM json_each(others) WHERE value IN (SELECT value FROM json_each(?1))))"""
    rulings = (ruling for ruling in decisions.rulings(transaction, ids) if ruling.verdict != "unsure")
    claims = [
        *((decided, ruling.a, ruling.b, ruling.verdict == "same") for ruling in rulings),
        *(
            (apart, a, b, False)
            for a, b in kept_apart(reissues.select(transaction, near, json.dumps(list(ids))))
            if a in ids or b in ids
        ),
        *(
            (claim.origin, *set_aside(listed, policy, as_written(claim.a), as_written(claim.b)), claim.same)
            for claim in old
            if claim.origin not in (decided, apart)
        ),
    ]
    ends = draft.references(name for _, a, b, _ in claims for name in (a, b))
    new = {Claim(origin, min(ends[a], ends[b]), max(ends[a], ends[b]), same) for origin, a, b, same in claims}
    draft.unsettle(end for claim in draft.replace("claims", old, new) for end in (claim.a, claim.b))
