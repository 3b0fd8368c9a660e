"""The records that the two sides of a decision or a proposal mean."""

from itertools import product
from typing import Any

import pyarrow as pa

from federate.base.former_holders import is_former
from federate.base.records import NO_SOURCE, SOURCE_SHIFT
from federate.errors import ConfigError, FederateError
from federate.ledger.decisions import Pair, pair
from federate.query.census import of_class
from federate.query.records import RecordFinder, find_records
from federate.rdf.terms import BLANK_PREFIX
from federate.snapshot.snapshot import Snapshot
from federate.steward.texts import checked_text


def sides_of(snapshot: Snapshot, a: str, b: str, verdict: str) -> tuple[list[str], list[str]]:
    left, right = parted(names_meant(snapshot, a), names_meant(snapshot, b))
    if verdict == "same":
        _refuse_vocabulary(snapshot, left, right)
    return left, right


def pairs_meant(snapshot: Snapshot, rows: pa.Table) -> list[tuple[list[str], list[str], dict[str, Any]]]:
    """The sides of each of a LinkSet's rows that says something, and the row."""
    finder = RecordFinder(snapshot, (given for end in "ab" for given in rows[end].to_pylist()))
    found, verdicts = [], dict[Pair, str]()
    for row in rows.to_pylist():
        try:
            a, b = (names_meant(snapshot, row[end], finder) for end in "ab")
            if a == b and row["verdict"] != "different":  # as an export links records that share an IRI
                b = b[1:]
            if not b:
                continue
            a, b = parted(a, b)
            if row["verdict"] != "unsure":
                for ends in product(a, b):
                    if verdicts.setdefault(pair(*ends), row["verdict"]) != row["verdict"]:
                        raise ConfigError(f"<{row['a']}> and <{row['b']}> are both same and different.")
            found.append((a, b, row))
        except FederateError as error:
            place = f", line {row['line']}" if row["line"] else ""
            raise ConfigError(f"{row['file']}{place}: {error}") from None
    # Being unsure of a pair yields to any verdict on it, whatever the order of the lines.
    return [
        (a, b, row)
        for a, b, row in found
        if row["verdict"] != "unsure" or not any(pair(*ends) in verdicts for ends in product(a, b))
    ]


def names_meant(snapshot: Snapshot, given: str, imported: RecordFinder | None = None) -> list[str]:
    """An import has looked up all that it names, and may name a record that is absent."""
    iri = snapshot.expand(checked_text(given, "IRI"))
    if iri.startswith(BLANK_PREFIX):
        raise ConfigError(f"{iri} is a blank node, which is no record. Mint an IRI for it in a mapping.")
    source, own = snapshot.policy.named(iri)
    if source != NO_SOURCE and (imported or (is_former(iri) and snapshot.reference(iri) is not None)):
        return [snapshot.policy.name_of(source << SOURCE_SHIFT, own)]
    return list(map(snapshot.name_of, imported.records(given) if imported else find_records(snapshot, iri)))


def parted(a: list[str], b: list[str]) -> tuple[list[str], list[str]]:
    """Beside one of its own records, an IRI means its others."""
    if set(a) == set(b):
        remedy = f" Name two of its records: {', '.join(a)}" * bool(a[1:])
        raise ConfigError(f"Both sides mean the same {'records' if a[1:] else f'record, {a[0]}'}.{remedy}")
    return [name for name in a if name not in b] or a, [name for name in b if name not in a] or b


def _refuse_vocabulary(snapshot: Snapshot, *sides: list[str]) -> None:
    """A slip that merged a person with a class would change the type of all its members."""
    bare = [side[0] for side in sides if snapshot.policy.named(side[0])[0] == NO_SOURCE]
    terms = [iri for iri in bare if iri in snapshot.view.predicates or len(of_class(snapshot, iri))]
    if len(terms) == 1:
        raise ConfigError(f"<{terms[0]}> is a class or a property, and no record can be the same as it.")
