"""Results as the SHACL standard's validation report."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.rdf.columns import BATCH_ROWS, Batch, Column, Piece, batches_of, joined, large
from federate.rdf.graph_formats import write_graph
from federate.rdf.terms import FEDERATE, RDF, RDF_TYPE, RESOURCE, XSD, XSD_STRING, Term
from federate.shacl.findings import component_of, path_text
from federate.shacl.graph import NIL, SH
from federate.shacl.reading import UNARY_PATHS
from federate.shacl.shapes import Shapes
from federate.sparql import algebra as a

_REPORT = Term("_:report")
_UNARY = {operator: name for name, operator in UNARY_PATHS.items()}
_Triple = tuple[Term, Term, Term]


def write_report(
    shapes: Shapes, results: pa.Table, conforms: bool, format: str, prefixes: Mapping[str, str]
) -> Iterator[bytes]:
    """By the standard, any result at all means that the data does not conform."""
    known = {text: shape.path for shape in shapes.by_node.values() if (text := path_text(shape.path))}
    spelling: list[_Triple] = []
    used = results["path"].unique().to_pylist()
    paths = {text: _spelt(path, spelling) for text in used if (path := known.get(text))}
    head = [
        (_REPORT, Term(RDF_TYPE), Term(SH + "ValidationReport")),
        (_REPORT, Term(SH + "conforms"), Term(str(conforms).lower(), XSD + "boolean")),
        *spelling,
    ]
    parts = (
        batch
        for start in range(0, len(results), BATCH_ROWS)
        for batch in _described(shapes, results.slice(start, BATCH_ROWS), start, paths)
    )
    return write_graph(chain(batches_of(head), parts), format, {**prefixes, "sh": SH})


def _spelt(path: a.Path | Term, triples: list[_Triple]) -> Term:
    """The node of a path, whose statements are added to `triples`."""

    def node(*said: tuple[str, Term]) -> Term:
        subject = Term(f"_:path{len(triples)}")
        triples.extend((subject, Term(predicate), object_) for predicate, object_ in said)
        return subject

    if isinstance(path, Term):
        return path
    parts = [_spelt(part, triples) for part in path.parts]
    if path.operator in _UNARY:
        return node((SH + _UNARY[path.operator], parts[0]))
    head = NIL
    for part in reversed(parts):
        head = node((RDF + "first", part), (RDF + "rest", head))
    return head if path.operator == "/" else node((SH + "alternativePath", head))


def _described(shapes: Shapes, results: pa.Table, start: int, paths: Mapping[str, Term]) -> Iterator[Batch]:
    count = len(results)
    cells = {name: results[name].combine_chunks() for name in results.column_names}
    nodes = joined("_:result", pa.array(np.arange(start, start + count)).cast(pa.large_string()))

    def filled(piece: Piece) -> pa.Array:
        return pa.repeat(large(piece), count) if isinstance(piece, str) else piece

    def mapped(name: str, change: Callable[[str], str | None]) -> pa.Array:
        codes = cells[name].dictionary_encode()
        return pa.array(map(change, codes.dictionary.to_pylist()), pa.large_string()).take(codes.indices)

    said: list[tuple[str, Piece, Piece]] = [
        (RDF_TYPE, SH + "ValidationResult", RESOURCE),
        (SH + "focusNode", cells["focus"], cells["focus_type"]),
        (SH + "resultPath", mapped("path", lambda text: paths.get(text, Term(text)).text), RESOURCE),
        (SH + "value", cells["value"], cells["value_type"]),
        (SH + "sourceShape", cells["source_shape"], RESOURCE),
        (SH + "sourceConstraintComponent", mapped("constraint", component_of), RESOURCE),
        (SH + "resultSeverity", mapped("severity", lambda name: SH * (":" not in name) + name), RESOURCE),
        (FEDERATE + "source", cells["source"], XSD_STRING),
        (FEDERATE + "entity", pc.if_else(cells["source"].is_valid(), cells["entity"], None), RESOURCE),
    ]
    # Where the shape's own message was used, the report has it in each of its languages.
    is_own = pc.equal(
        mapped("source_shape", lambda node: shapes.by_node[Term(node)].message), cells["message"]
    )
    said.append(
        (SH + "resultMessage", pc.if_else(is_own.fill_null(False), None, cells["message"]), XSD_STRING)
    )
    for node in cells["source_shape"].unique().to_pylist():
        is_its = pc.and_(is_own, pc.equal(cells["source_shape"], node))
        for message in shapes.graph.objects(Term(node), SH + "message"):
            said.append((SH + "resultMessage", pc.if_else(is_its, large(message.text), None), message.type))

    columns = (filled(_REPORT.text), filled(SH + "result"), nodes)
    yield Batch((Column(column, RESOURCE) for column in columns), count)
    # Each result's statements lie together, which Turtle then writes as one block.
    predicates, objects, types = (
        pa.concat_arrays(list(map(filled, part))) for part in zip(*said, strict=True)
    )
    order = np.arange(len(objects)).reshape(len(said), count).T.ravel()
    order = order[np.asarray(objects.is_valid())[order]]
    triple = (
        Column(nodes.take(order % count), RESOURCE),
        Column(predicates.take(order), RESOURCE),
        Column(objects.take(order), types.take(order)),
    )
    yield Batch(triple, len(order))
