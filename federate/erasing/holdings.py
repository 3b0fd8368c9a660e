"""All that is held about some people, which is what erasing them takes away."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from federate.ledger.backups import Made
from federate.ledger.changes import Change
from federate.ledger.decisions import Decision
from federate.ledger.proposals import Proposal
from federate.lift.pushed import Cells
from federate.query.evidence import Link
from federate.query.quarantine import Quarantined


class HeldRecord(NamedTuple):
    source: str
    iri: str


class HeldValue(NamedTuple):
    source: str
    subject: str
    property: str
    value: str
    type: str  # a datatype, an @language, or `iri`


@dataclass(frozen=True)
class PushedRows:
    source: str
    key: str
    rows: list[Cells]
    left: list[Cells] | None  # where the rows are someone else's, what stays of them


@dataclass(frozen=True)
class Place:
    """A file or a server that names the people."""

    source: str | None  # None for a LinkSet
    file: str
    lines: list[int]  # where it has lines


@dataclass(frozen=True)
class Holdings:
    people: list[str] = field(default_factory=list)  # their entities
    iris: list[str] = field(default_factory=list)  # all that they have or had
    records: list[HeldRecord] = field(default_factory=list)
    dependents: list[HeldRecord] = field(default_factory=list)  # the records that only describe them
    values: list[HeldValue] = field(default_factory=list)  # of both, and of their blank nodes
    references: list[HeldValue] = field(default_factory=list)  # from records that stay
    links: list[Link] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    proposals: list[Proposal] = field(default_factory=list)
    notes: list[dict[str, Any]] = field(default_factory=list)  # that name them, on other records' verdicts
    changes: list[Change] = field(default_factory=list)
    pushed: list[PushedRows] = field(default_factory=list)
    quarantined: list[Quarantined] = field(default_factory=list)
    problems: list[dict[str, Any]] = field(default_factory=list)
    # What no erasure can change:
    sources: list[Place] = field(default_factory=list)
    linksets: list[Place] = field(default_factory=list)
    backups: list[Made] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)  # why, by source that cannot be read now
    warnings: list[str] = field(default_factory=list)

    @property
    def counts(self) -> dict[str, int]:
        uncounted = ("iris", "sources", "linksets", "backups", "unread", "warnings")
        return {name: len(items) for name, items in vars(self).items() if name not in uncounted}

    def put_in_order(self) -> None:
        """What both the build and a source gave is then listed once."""
        for records in (self.records, self.dependents):
            records[:] = sorted(set(records))
        for values in (self.values, self.references):
            values[:] = sorted(set(values))

    def as_json(self) -> bytes:
        content = vars(self) | {
            name: [one._asdict() for one in getattr(self, name)]
            for name in ("records", "dependents", "values", "references", "backups")
        }
        return f"{json.dumps(content, indent=2, ensure_ascii=False, default=asdict)}\n".encode()
