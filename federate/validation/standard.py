"""Results as the SHACL standard's validation report."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.rdf.columns import BATCH_ROWS, Batch, Column, Piece, batches_of, joined, large
from federate.rdf.graph_formats import write_graph
from federate.rdf.terms import FEDERATE, RDF_TYPE, RESOURCE, XSD, XSD_STRING, Term
from federate.shacl.findings import component_of, path_text
from federate.shacl.graph import SH
from federate.shacl.shapes import Shapes

_REPORT = Term("_:report")


def write_report(
    shapes: Shapes, results: pa.Table, conforms: bool, format: str, prefixes: Mapping[str, str]
) -> Iterator[bytes]:
    """By the standard, any result at all means that the data does not conform."""
    paths = {
        text: shapes.graph.objects(shape.node, SH + "path")[0]
        for shape in shapes.by_node.values()
        if (text := path_text(shape.path))
    }
    used = [paths[text] for text in results["path"].unique().to_pylist() if text in paths]
    head = [
        (_REPORT, Term(RDF_TYPE), Term(SH + "ValidationReport")),
        (_REPORT, Term(SH + "conforms"), Term(str(conforms).lower(), XSD + "boolean")),
        *_spelling_out(shapes, used),
    ]
    parts = (
        batch
        for start in range(0, len(results), BATCH_ROWS)
        for batch in _described(shapes, results.slice(start, BATCH_ROWS), start, paths)
    )
    return write_graph(chain(batches_of(head), parts), format, {**prefixes, "sh": SH})


def _spelling_out(shapes: Shapes, paths: list[Term]) -> Iterator[tuple[Term, Term, Term]]:
    nodes = [node for node in paths if node.is_blank]
    for node in nodes:
        for predicate, objects in shapes.graph.about.get(node, {}).items():
            yield from ((node, Term(predicate), object_) for object_ in objects)
            nodes += [object_ for object_ in objects if object_.is_blank and object_ not in nodes]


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
