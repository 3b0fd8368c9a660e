"""Data extension: the values of some properties for entities that were matched."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from math import isfinite
from typing import Any

from federate.base.deadline import Deadline
from federate.errors import GoneError, LimitError, NotFoundError
from federate.live.fetching import Fetcher
from federate.query.labels import Summary, summaries
from federate.rdf.terms import XSD
from federate.reconcile.describing import name_of
from federate.reconcile.facts import Fact, Facts, nodes_of
from federate.reconcile.identifiers import entity_of, id_of
from federate.reconcile.queries import Extension
from federate.reconcile.terms import Terms
from federate.snapshot.snapshot import Snapshot

MOST_CELLS = 200_000
_INTEGER = re.compile("(?i).*(integer|int|long|short|byte)")
# OpenRefine reads an `int` into 32 bits.
_LARGEST_INT = 2**31 - 1


def extend(snapshot: Snapshot, extension: Extension, deadline: Deadline) -> dict[str, Any]:
    """Every id gets a row with every property. One that leads to no entity has no values."""
    terms, fetcher, entities = Terms(snapshot), Fetcher(snapshot, deadline), {}
    paths = [terms.path(column.id) for column in extension.properties]
    for id in extension.ids:
        deadline.check()
        with suppress(NotFoundError, GoneError):
            entities[id] = entity_of(snapshot, id)
    facts = {
        kind: Facts(fetcher, terms, golden=kind == "golden", most=MOST_CELLS + 1)
        for kind in ("golden", "all")
    }
    columns = []
    for column, path in zip(extension.properties, paths, strict=True):
        deadline.check()
        found = facts[column.settings.values].along(entities.values(), path)
        columns.append({id: found[one][: column.settings.limit or None] for id, one in entities.items()})
    values = [fact for cells in columns for cell in cells.values() for fact in cell]
    if len(values) > MOST_CELLS:
        raise LimitError(f"An extension gives at most {MOST_CELLS:,} values. Set a `limit`.", 413)
    known = summaries(snapshot, set(nodes_of(values)), fetcher)

    rows: dict[str, dict[str, Any]] = {id: {} for id in extension.ids}
    meta = []
    for column, path, cells in zip(extension.properties, paths, columns, strict=True):
        content = column.settings.content
        for id, row in rows.items():
            row[column.id] = [_cell(terms, known, fact, content) for fact in cells.get(id, ())]
        types = _commonest_type(terms, known, list(cells.values())) if content == "entity" else {}
        meta.append(terms.named(*path) | {"id": column.id} | types)
    return {"meta": meta, "rows": rows}


def _commonest_type(
    terms: Terms, known: Mapping[int, Summary], cells: Sequence[Sequence[Fact]]
) -> dict[str, Any]:
    types = Counter(iri for cell in cells for node in nodes_of(cell) for iri in known[node].types)
    return {"type": terms.named(types.most_common(1)[0][0])} if types else {}


def _cell(terms: Terms, known: Mapping[int, Summary], fact: Fact, content: str) -> dict[str, Any]:
    if fact.node is None:
        return _typed(fact.text, fact.type.removeprefix(XSD) if fact.type.startswith(XSD) else "")
    name = name_of(terms, known[fact.node])
    if content == "entity":
        return {"id": id_of(fact.text), "name": name}
    return {"str": name if content == "name" else fact.text}


def _typed(text: str, datatype: str) -> dict[str, Any]:
    """A value stays text where a client's type would lose something. The schema has no booleans."""
    with suppress(ValueError):
        if _INTEGER.fullmatch(datatype) and abs(int(text)) <= _LARGEST_INT:
            return {"int": int(text)}
        is_exact = datatype == "decimal" and Decimal(repr(float(text))) == Decimal(text)
        if (is_exact or datatype in ("double", "float")) and isfinite(float(text)):
            return {"float": float(text)}
        if datatype == "date":
            return {"date": datetime.fromisoformat(text[:10]).isoformat() + "Z"}
        if datatype in ("dateTime", "dateTimeStamp"):
            return {"date": datetime.fromisoformat(text).isoformat()}
    return {"str": text}
