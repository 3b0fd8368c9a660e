"""Sets a key's former holder aside in the ledger, or brings one back."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from federate.base.former_holders import former_name
from federate.base.records import record_name
from federate.building.watching import Turnover
from federate.ledger import decisions, reissues
from federate.ledger.excerpt import Excerpt, Past, Record
from federate.ledger.ledger import Transaction, head_of, now
from federate.ledger.reissues import Reissue
from federate.ledger.renaming import move_records


def hold(transaction: Transaction, past: Past, turnovers: Sequence[Turnover], linksets: pa.Table) -> set[str]:
    """Gives the entities that lose a record."""
    policy, head, time = past.policy, head_of(transaction), now()
    own: dict[Record, Turnover] = {(one.source, one.iri): one for one in turnovers}
    named = {record: record_name(policy.base, one.source, one.iri) for record, one in own.items()}
    undone = {one.id: one for one in reissues.in_force(transaction)}
    formers = [undone[one.undoes].former for one in turnovers if one.undoes]
    excerpt = Excerpt(past, [*(one.iri for one in turnovers), *formers])
    staying: dict[str, list[str]] = {}
    for (source, iri), entity in excerpt.members.items():
        if source and iri and (source, iri) not in own:
            staying.setdefault(entity, []).append(record_name(policy.base, source, iri))
    shared = {iri for source, iri in excerpt.members if source and (source, iri) not in own}
    partners = _partners(linksets, [*named.values(), *(one.iri for one in turnovers)])
    [(last_proposal,)] = transaction.execute("SELECT coalesce(max(id), 0) FROM proposals")
    until = decisions.last_id(transaction), last_proposal, head.version, str(head.build), time

    names: dict[str, str] = {}
    new, namers = [], dict[Record, Record]()
    for number, (record, one) in enumerate(own.items(), reissues.next_id(transaction)):
        name, was_in = named[record], excerpt.members.get(record)
        others = staying.get(was_in or "", [])
        if one.undoes:
            # The two trade places, since the holder in between may have been decided about too.
            reissue = undone[one.undoes]._replace(record=name)
            transaction.execute(
                "UPDATE reissues SET lifted = 'returned', build = ? WHERE id = ?", [head.build, reissue.id]
            )
            names |= {former: present for present, former in reissue.names(policy).items()}
            namers[one.source, reissue.former] = record
        else:
            listed = sorted({*partners.get(name, ()), *partners.get(one.iri, ())})
            reissue = Reissue(
                number,
                former_name(name, number),
                name,
                one.traits,
                was_in,
                others,
                listed,
                one.iri in shared,
                *until,
            )
            new.append(reissue)
        names |= reissue.names(policy)
        namers[record] = one.source, reissue.former
        if was_in and (others or (was_in != one.iri and not one.undoes)):
            del excerpt.members[record]
    move_records(transaction, names)
    reissues.store(transaction, new)
    excerpt.move_namers(namers)
    return excerpt.save(transaction)


def _partners(linksets: pa.Table, names: Sequence[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for end, other in ("ab", "ba"):
        for row in linksets.filter(pc.is_in(linksets[end], pa.array(names, linksets[end].type))).to_pylist():
            found.setdefault(row[end], []).append(row[other])
    return found
