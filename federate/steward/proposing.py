"""Proposing, rejecting and listing. Accepting makes a decision, so it is the desk's."""

from typing import get_args

from federate.errors import ConfigError, choices
from federate.ledger import proposals
from federate.ledger.proposals import Proposal, Proposals, Proposed, State
from federate.query.records import names_of
from federate.snapshot.snapshot import Snapshot
from federate.steward.sides import sides_of
from federate.steward.texts import checked_text
from federate.steward.writes import Latest


def propose(latest: Latest, a: str, b: str, verdict: str, note: str, author: str) -> Proposal:
    if verdict not in (known := get_args(Proposed)):
        raise ConfigError(f"'{verdict}' cannot be proposed.{choices(verdict, known, 'verdicts')}")
    note = checked_text(note, "note")
    with latest().build.ledger.writing() as transaction:
        return proposals.add(transaction, verdict, *sides_of(latest(), a, b, verdict), author, note)


def reject(snapshot: Snapshot, number: int, reason: str, author: str) -> Proposal:
    reason = checked_text(reason, "reason")
    with snapshot.build.ledger.writing() as transaction:
        return proposals.reject(transaction, number, author, reason)


def listed(snapshot: Snapshot, state: str | None, iri: str | None, limit: int, offset: int) -> Proposals:
    if state and state not in (known := get_args(State)):
        raise ConfigError(f"There is no state '{state}'.{choices(state, known, 'states')}")
    names = names_of(snapshot, iri) if iri else None
    with snapshot.build.ledger.reading() as transaction:
        return proposals.page(transaction, state, names, limit, offset)
