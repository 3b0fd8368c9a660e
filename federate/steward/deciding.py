"""Stewards' decisions: each is checked, resolved and stored in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import pyarrow as pa

from federate.base.records import ABSENT
from federate.errors import ConfigError, FederateError, LimitError, choices
from federate.ledger import changes, decisions, proposals
from federate.ledger.decisions import Decision
from federate.ledger.ledger import Transaction
from federate.linksets.pins import ListedPin
from federate.query.records import find_entity
from federate.rdf.terms import Term
from federate.steward.barring import refuse_import, refuse_names
from federate.steward.draft import Draft
from federate.steward.effects import Effect, effect_of
from federate.steward.forestalling import refuse_answered
from federate.steward.pinning import pinned_value
from federate.steward.reclosing import Reclosed, reclose
from federate.steward.reissued import apply_answers
from federate.steward.rulings import apply_decisions, refuse_contradictions, refuse_refusals, settle_refused
from federate.steward.sides import names_meant, pairs_meant, sides_of
from federate.steward.texts import LONGEST_TEXT, checked_text

VERDICTS = ("same", "different", "unsure")
MOST_IMPORTED = 50_000
MOST_IMPORTED_PINS = 5_000  # each takes a look-up, during which other writes wait


@dataclass(frozen=True)
class Decided(Decision):
    effect: Effect


@dataclass(frozen=True)
class Imported:
    added: int
    unchanged: int  # pairs that had that verdict already
    changes: int


class Desk:
    """One write. `author` is who makes it."""

    def __init__(self, transaction: Transaction, draft: Draft, author: str) -> None:
        self._transaction, self._draft, self._author = transaction, draft, author
        self._snapshot, self._last = draft.before, decisions.last_id(transaction)

    def decide(self, a: str, b: str, verdict: str, note: str, seen: int | None = None) -> Decided:
        left, right = self._with_iris(*sides_of(self._snapshot, a, b, verdict))
        if seen is not None and seen < self._last:
            refuse_answered(self._snapshot, self._transaction, left, right, seen)
        return self._conclude(self._add(verdict, left, right, note))

    def accept(self, number: int) -> Decided:
        proposal = proposals.unanswered(self._transaction, number)
        note = _credited(f"Proposed by {proposal.author}", proposal.note)
        decision = self._add(proposal.verdict, *self._with_iris(proposal.a, proposal.b), note)
        proposals.accept(self._transaction, proposal, self._author, decision)
        return self._conclude(decision)

    def detach(self, given: str, note: str) -> Decided:
        own, snapshot = names_meant(self._snapshot, given), self._snapshot
        members = snapshot.tables.records_of(find_entity(snapshot, own[0]))
        rest = [
            name for record in members if record < ABSENT and (name := snapshot.name_of(record)) not in own
        ]
        if not rest:
            remedy = f" To detach one of its records, give that record's name: {', '.join(own)}" * bool(
                own[1:]
            )
            raise ConfigError(f"<{snapshot.expand(given)}> has no other records to be detached from.{remedy}")
        return self._conclude(self._add("different", own, rest, note))

    def pin(self, given: str, property: str, value: str, note: str) -> Decided:
        names, iri, term = self._to_pin(given, property, value)
        return self._conclude(self._add("pin", names, [], note, pinned=(iri, term)))

    def undo(self, number: int) -> Decided:
        decisions.undo(self._transaction, self._draft.version, number, self._author)
        proposals.reopen(self._transaction, number)
        return self._conclude(number, "undo")

    def adopt(self, rows: pa.Table, keep_authors: bool) -> Imported:
        """A LinkSet's rows become decisions, all or none. Authors that are not kept go into the notes."""
        if len(rows) > MOST_IMPORTED:
            raise LimitError(
                f"An import has at most {MOST_IMPORTED:,} pairs. Put a larger file in linksets/.", 413
            )
        refuse_import(self._transaction, rows)
        wanted = pairs_meant(self._snapshot, rows)
        named = {name for a, _, _ in wanted for name in a}
        standing = {ruling[:2]: ruling.verdict for ruling in decisions.rulings(self._transaction, named)}
        made = {}
        for a, b, row in wanted:
            pairs = [decisions.pair(*pair) for pair in product(a, b)]
            if any(standing.get(pair) != row["verdict"] for pair in pairs):
                note, author = self._signed(row["note"], row["author"], keep_authors)
                made[self._add(row["verdict"], a, b, note, author)] = row["verdict"], a, b
                standing |= dict.fromkeys(pairs, row["verdict"])
        reclosed = self._resolve("decision", None)
        settle_refused(self._draft, self._transaction, made)
        return Imported(len(made), len(rows) - len(made), len(reclosed.events))

    def adopt_pins(self, pins: Sequence[ListedPin], keep_authors: bool) -> Imported:
        """All or none, in the file's order, since the latest pin on an entity wins."""
        if len(pins) > MOST_IMPORTED_PINS:
            raise LimitError(f"An import has at most {MOST_IMPORTED_PINS:,} pins. Divide the file.", 413)
        made = sorted(decisions.pins(self._transaction), key=lambda pin: pin.decision)
        standing, added = {(pin.fallback, pin.property): Term(pin.value, pin.type) for pin in made}, 0
        for pin in pins:
            try:
                names, iri, term = self._to_pin(pin.record, pin.property, pin.value)
                if standing.get((names[-1], iri)) != term:
                    note, author = self._signed(pin.note, pin.author, keep_authors)
                    self._add("pin", names, [], note, author, (iri, term))
                    standing[names[-1], iri], added = term, added + 1
            except FederateError as error:
                raise ConfigError(f"{pin.place}: {error}") from None
        return Imported(added, len(pins) - added, len(self._resolve("decision", None).events))

    def _to_pin(self, given: str, property: str, value: str) -> tuple[list[str], str, Term]:
        records, iri, term = pinned_value(self._snapshot, given, property, checked_text(value, "value"))
        refuse_names(self._transaction, [term.text])
        return list(map(self._snapshot.name_of, dict.fromkeys(records))), iri, term

    def _signed(self, note: str | None, author: str | None, keep_author: bool) -> tuple[str, str | None]:
        """An imported row's note and author."""
        if not keep_author and author and author != self._author:
            return _credited(f"By {author}, according to the file", note or ""), None
        return note or "", author

    def _with_iris(self, a: list[str], b: list[str]) -> tuple[list[str], list[str]]:
        """A verdict that was given on an IRI before it had records is a verdict on this pair too."""
        iris_a, iris_b = ({self._snapshot.policy.named(name)[1] for name in side} for side in (a, b))
        if iris_a.isdisjoint(iris_b):
            for ruling in decisions.rulings(self._transaction, iris_a | iris_b):
                for left, right in (ruling[:2], ruling[1::-1]):
                    if left in iris_a.union(a) and right in iris_b.union(b):
                        a, b = list(dict.fromkeys([*a, left])), list(dict.fromkeys([*b, right]))
        return a, b

    def _add(
        self,
        verdict: str,
        a: Sequence[str],
        b: Sequence[str],
        note: str,
        author: str | None = None,
        pinned: tuple[str, Term] | None = None,
    ) -> int:
        if not pinned and verdict not in VERDICTS:
            raise ConfigError(f"'{verdict}' is not a verdict.{choices(verdict, VERDICTS, 'verdicts')}")
        author, note = checked_text(author or self._author, "author"), checked_text(note, "note")
        return decisions.add(self._transaction, self._draft.version, verdict, a, b, author, note, pinned)

    def _conclude(self, number: int, cause: changes.Cause = "decision") -> Decided:
        reclosed = self._resolve(cause, number)
        decision = decisions.get(self._transaction, number)
        if cause == "decision":
            settle_refused(
                self._draft, self._transaction, {number: (decision.verdict, decision.a, decision.b)}
            )
        named = [
            record
            for name in (*decision.a, *decision.b)
            if (record := self._snapshot.reference(name)) is not None
        ]
        return Decided(**vars(decision), effect=effect_of(self._draft, reclosed, named))

    def _resolve(self, cause: changes.Cause, number: int | None) -> Reclosed:
        published = apply_answers(self._draft, self._transaction, self._snapshot.version)
        applied = apply_decisions(self._draft, self._transaction, self._snapshot.version)
        refuse_contradictions(self._transaction, applied, self._last)
        reclosed = reclose(self._draft, published)
        refuse_refusals(self._draft, self._transaction, self._last)
        changes.add(self._transaction, reclosed.events, cause, number)
        self._draft.store(self._transaction)
        return reclosed


def _credited(credit: str, note: str) -> str:
    return (f"{credit}: {checked_text(note, 'note')}" if note else credit)[:LONGEST_TEXT]
