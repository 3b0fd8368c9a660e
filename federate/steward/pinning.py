"""What a steward means by a value to pin."""

from itertools import chain

import numpy as np

from federate.base.records import ABSENT, NODE_MASK
from federate.compiler.dataset import Statistics
from federate.compiler.literals import ILL_FORMED, spelling_of
from federate.errors import ConfigError, NotFoundError, suggestion
from federate.live.fetching import Fetcher
from federate.query.records import find_entity, find_records
from federate.rdf.terms import BLANK_PREFIX, RESOURCE, XSD_STRING, Term, is_iri
from federate.snapshot.overlay import meant
from federate.snapshot.snapshot import Snapshot


def pinned_value(snapshot: Snapshot, given: str, property: str, value: str) -> tuple[list[int], str, Term]:
    """The records that it stays with, the property's IRI and the term.

    A value that some record has stays with that record through a split. Any other, or one whose
    record leaves, stays with the record named. A new value takes the type of the property's values.
    """
    tables, iri, fetcher = snapshot.tables, snapshot.expand(property), Fetcher(snapshot)
    fetcher.fetch([fetcher.about([find_entity(snapshot, given)], [iri])])
    known = (
        dict.fromkeys(chain(*snapshot.manifest.live.values()), Statistics(types={XSD_STRING: 0}))
        | fetcher.snapshot.view.predicates
    )
    if iri not in known:
        raise NotFoundError(f"No source has the property <{iri}>.{suggestion(iri, known)}")
    named = find_records(snapshot, given)[0]
    if named >= ABSENT:
        raise ConfigError(f"No source has a record of <{snapshot.expand(given)}> to pin a value on.")
    members = {record: at for at, record in enumerate(tables.records_of(find_entity(snapshot, given)))}
    said = snapshot.build.said_about(tables, {record & NODE_MASK for record in members}).to_pylist()
    predicate = snapshot.dictionary.find(iri)
    own = [row for row in said if row["record"] in members and row["predicate"] == predicate]
    target = snapshot.entity_of(snapshot.expand(value))
    for row in sorted(own, key=lambda row: (row["record"] != named, members[row["record"]], row["type"])):
        if row["text"] == value:
            return [row["record"], named], iri, Term(value, row["type"])
        is_iri_valued = row["type"] == RESOURCE and not tables.iri(row["object"]).startswith(BLANK_PREFIX)
        if (
            is_iri_valued
            and meant(tables, np.array([row["record"] & ~NODE_MASK | row["object"]]))[0] == target
        ):
            return [row["record"], named], iri, Term(tables.iri(row["object"]))

    if not value.strip():
        raise ConfigError("The value to pin is empty.")
    types = sorted(
        {row["type"] for row in own} or known[iri].types,
        key=lambda name: (name != RESOURCE, name == XSD_STRING, name),
    )
    for term in (Term(snapshot.expand(value) if name == RESOURCE else value.strip(), name) for name in types):
        if is_iri(term.text) if term.type == RESOURCE else spelling_of(term) != ILL_FORMED:
            return [named], iri, term
    expected = " or ".join("an IRI" if name == RESOURCE else f"<{name}>" for name in types)
    raise ConfigError(f"'{value}' does not fit <{iri}>, whose values are {expected}.")
