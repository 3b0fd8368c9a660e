"""Reads owl:sameAs and owl:differentFrom, and the decisions that rdf_writer describes beside them."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from federate.linksets.links import DIFFERENT, FOLDER, LINKS, SAME, UNSURE, VERDICTS, Link, link_batches
from federate.linksets.vocabulary import (
    ATTRIBUTED_TO,
    COMMENT,
    DCTERMS,
    LABEL,
    OBJECT,
    PROV,
    SUBJECT,
    VERDICT,
    VOID,
)
from federate.rdf.columns import joined
from federate.rdf.terms import (
    BLANK_PREFIX,
    DIFFERENT_FROM,
    FEDERATE,
    OWL,
    RDF,
    RDFS,
    RESOURCE,
    SAME_AS,
    is_iri,
)
from federate.sources import File, read_graph
from federate.sources.parts import TRIPLES

_LINKING = [SAME_AS, DIFFERENT_FROM]
_DESCRIBING = [SUBJECT, OBJECT, VERDICT, ATTRIBUTED_TO, COMMENT, LABEL]


def read_rdf(file: File, format: str, base: str) -> list[pa.RecordBatch]:
    kept, predicates = [], set()
    for batch in read_graph(file, base=base, scope=FOLDER, format=format).batches:
        if len(_with(batch, "text", [OWL + "AllDifferent"])):
            raise file.error(
                "owl:AllDifferent is not read. State owl:differentFrom for each pair of its members."
            )
        kept.append(_with(batch, "p", _LINKING + _DESCRIBING))
        predicates.update(batch["p"].unique().to_pylist())
    statements = pa.Table.from_batches(kept, TRIPLES)
    asserted = _with(statements, "p", _LINKING)
    _require_iris(file, asserted)
    decisions = pa.Table.from_batches(link_batches(file, _decisions(file, statements)), LINKS)
    if predicates and not len(asserted) and not len(decisions) and not _only_describe(predicates):
        raise file.error(
            f"no statement uses owl:sameAs (<{SAME_AS}>) or owl:differentFrom. "
            f"Check the spelling and the owl: prefix, or move the file out of {FOLDER}/."
        )
    # Only its statement makes a link, so deleting that line in an editor withdraws it.
    unsure = _with(decisions, "verdict", [UNSURE])
    return [*_annotated(file, asserted, decisions).to_batches(), *unsure.to_batches()]


def _with(rows: pa.Table | pa.RecordBatch, column: str, values: list[str]) -> pa.Table | pa.RecordBatch:
    return rows.filter(pc.is_in(rows[column], pa.array(values, pa.string())))


def _only_describe(predicates: set[str]) -> bool:
    """Whether the file is the VoID description of a set that is empty, rather than a misspelt one."""
    vocabularies = (VOID, PROV, DCTERMS, RDF, RDFS, FEDERATE)
    return any(p.startswith(VOID) for p in predicates) and all(p.startswith(vocabularies) for p in predicates)


def _annotated(file: File, asserted: pa.Table, decisions: pa.Table) -> pa.Table:
    a, b = asserted["s"], asserted["text"]
    verdicts = pc.if_else(pc.equal(asserted["p"], SAME_AS), SAME, DIFFERENT)
    decided = joined(decisions["a"], " ", decisions["b"], " ", decisions["verdict"]).combine_chunks()
    found = decisions.take(pc.index_in(joined(a, " ", b, " ", verdicts), decided))
    labels = pa.repeat(file.label, len(asserted))
    return pa.table([a, b, verdicts, labels, found["line"], found["author"], found["note"]], schema=LINKS)


def _decisions(file: File, statements: pa.Table) -> Iterator[Link]:
    names = _with(statements, "p", [VERDICT])["s"].unique().to_pylist()
    authors = _with(statements, "p", [ATTRIBUTED_TO])["text"].unique().to_pylist()
    values = {
        (row["s"], row["p"]): row["text"] for row in _with(statements, "s", names + authors).to_pylist()
    }
    for name in names:
        a, b, verdict = (values.get((name, predicate), "") for predicate in (SUBJECT, OBJECT, VERDICT))
        if not (is_iri(a) and is_iri(b) and verdict in VERDICTS):
            raise file.error(
                f"the decision {_described(name, RESOURCE)} needs IRIs as its rdf:subject and rdf:object, "
                'and "same", "different" or "unsure" as its federate:verdict.'
            )
        author = values.get((name, ATTRIBUTED_TO))
        yield Link(a, b, verdict, None, values.get((author, LABEL), author), values.get((name, COMMENT)))


def _require_iris(file: File, links: pa.Table) -> None:
    is_blank = pc.or_(pc.starts_with(links["s"], BLANK_PREFIX), pc.starts_with(links["text"], BLANK_PREFIX))
    faulty = links.filter(pc.or_(is_blank, pc.not_equal(links["type"], RESOURCE)))
    if len(faulty):
        [link] = faulty[:1].to_pylist()
        a, b = _described(link["s"], RESOURCE), _described(link["text"], link["type"])
        raise file.error(f"{a} is linked to {b}. Both ends of a link must be IRIs, written in <...>.")


def _described(text: str, type: str) -> str:
    if type != RESOURCE:
        return f"the literal {text!r}"
    return "a blank node" if text.startswith(BLANK_PREFIX) else f"<{text}>"
