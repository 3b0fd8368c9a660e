"""Writes links as OWL statements, with VoID and PROV that say where they came from."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from itertools import chain
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

from federate.linksets.assertions import assertions
from federate.linksets.links import SAME
from federate.linksets.vocabulary import (
    ATTRIBUTED_TO,
    COMMENT,
    LABEL,
    OBJECT,
    PREDICATES,
    PROV,
    SUBJECT,
    VERDICT,
    VOID,
)
from federate.rdf.columns import BATCH_ROWS, Batch, Column, batches_of
from federate.rdf.graph_formats import write_graph
from federate.rdf.terms import (
    DIFFERENT_FROM,
    FEDERATE,
    RDF,
    RDF_TYPE,
    RESOURCE,
    SAME_AS,
    STANDARD_PREFIXES,
    XSD,
    XSD_STRING,
    Term,
)

Triple = tuple[Term, Term, Term]


def write_rdf(links: pa.Table, format: str, base: str, prefixes: Mapping[str, str]) -> Iterator[bytes]:
    asserted = assertions(links)
    decisions = links.filter(pc.field("strategy") == "decision")
    description = chain(_linksets(asserted, base), _decisions(decisions, base), _authors(decisions, base))
    batches = chain(batches_of(description), _statements(asserted))
    return write_graph(batches, format, {**STANDARD_PREFIXES, "void": VOID, "prov": PROV, **prefixes})


def _statements(asserted: pa.Table) -> Iterator[Batch]:
    for rows in asserted.select(["a", "b", "verdict"]).filter(asserted["is_first"]).to_batches(BATCH_ROWS):
        predicates = pc.if_else(pc.equal(rows["verdict"], SAME), SAME_AS, DIFFERENT_FROM)
        if len(rows):
            yield Batch((Column(texts, RESOURCE) for texts in (rows["a"], predicates, rows["b"])), len(rows))


def _linksets(asserted: pa.Table, base: str) -> Iterator[Triple]:
    """One for each strategy, rule and verdict, since a void:Linkset has a single link predicate."""
    keys = ["strategy", "rule", "verdict"]
    numbered = pa.table(
        {
            **{key: asserted[key].fill_null("") for key in keys},
            "statement": pc.cumulative_sum(asserted["is_first"].cast(pa.int64())),
        }
    )
    counted = numbered.group_by(keys).aggregate([("statement", "count_distinct")])
    for row in counted.sort_by([(key, "ascending") for key in keys]).to_pylist():
        parts = [row[key] for key in keys if row[key]]
        linkset, activity = _minted(base, "linkset", *parts), _minted(base, "linking", *parts)
        yield from _about(
            linkset,
            (RDF_TYPE, Term(VOID + "Linkset")),
            (VOID + "linkPredicate", Term(PREDICATES[row["verdict"]])),
            (VOID + "triples", _literal(str(row["statement_count_distinct"]), XSD + "integer")),
            (PROV + "wasGeneratedBy", activity),
        )
        yield from _about(
            activity,
            (RDF_TYPE, Term(PROV + "Activity")),
            (FEDERATE + "strategy", _literal(row["strategy"])),
            (FEDERATE + "rule", _literal(row["rule"])),
        )


def _decisions(decisions: pa.Table, base: str) -> Iterator[Triple]:
    """Each as a reified statement, which says who judged a link without asserting it."""
    rows = decisions.select(["a", "b", "verdict", "time", "author", "note"]).to_pylist()
    for fields in sorted({tuple(value or "" for value in row.values()) for row in rows}):
        a, b, verdict, time, author, note = fields
        digest = hashlib.blake2b(json.dumps(fields).encode(), digest_size=12).hexdigest()
        yield from _about(
            _minted(base, "decision", digest),
            (RDF_TYPE, Term(RDF + "Statement")),
            (RDF_TYPE, Term(PROV + "Entity")),
            (SUBJECT, Term(a)),
            (RDF + "predicate", Term(PREDICATES[verdict])),
            (OBJECT, Term(b)),
            (VERDICT, _literal(verdict)),
            (ATTRIBUTED_TO, _minted(base, "steward", author) if author else None),
            (PROV + "generatedAtTime", _literal(time, XSD + "dateTime")),
            (COMMENT, _literal(note)),
        )


def _authors(decisions: pa.Table, base: str) -> Iterator[Triple]:
    for author in sorted(filter(None, decisions["author"].unique().to_pylist())):
        steward = _minted(base, "steward", author)
        yield from _about(steward, (RDF_TYPE, Term(PROV + "Agent")), (LABEL, _literal(author)))


def _about(subject: Term, *properties: tuple[str, Term | None]) -> Iterator[Triple]:
    return ((subject, Term(predicate), value) for predicate, value in properties if value)


def _minted(base: str, *parts: str) -> Term:
    return Term(base + "/".join(quote(part, safe="") for part in parts))


def _literal(text: str, type: str = XSD_STRING) -> Term | None:
    return Term(text, type) if text else None
