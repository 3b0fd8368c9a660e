"""RDF as a table: a row for each subject, and a column for each property."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import run_starts
from federate.deduping.inputs import SEPARATOR, Input, input_of, told_apart
from federate.errors import ConfigError, LimitError, choices
from federate.rdf.terms import BLANK_PREFIX, RDF_TYPE, RESOURCE
from federate.sources.flattening import MAX_COLUMNS
from federate.sources.parts import TRIPLES

IRI, OTHERS = "iri", "other_properties"
# Beyond so many properties, one needs this share of the rows to get a column.
_FEW_PROPERTIES, _LEAST_FILLED = 100, 0.05


def subject_rows(name: str, batches: list[pa.RecordBatch], class_name: str | None, notes: list[str]) -> Input:
    """A subject that is no row, such as an address, lends its literals to the rows that refer to it."""
    triples = pa.Table.from_batches(batches, TRIPLES).combine_chunks()
    is_reference = pc.equal(triples["type"], RESOURCE)
    classes = triples.filter(pc.equal(triples["p"], RDF_TYPE))
    if class_name:
        subjects = _members(name, classes, class_name)
    else:
        subjects = triples["s"].unique()
        is_inner = pc.is_in(subjects, triples["text"].filter(is_reference).unique())
        subjects = subjects.filter(pc.invert(pc.and_(is_inner, pc.starts_with(subjects, BLANK_PREFIX))))
        if len(kinds := _names_of(classes.filter(pc.is_in(classes["s"], subjects)))) > 1:
            notes = [
                *notes,
                f"{name}: every subject is a row. To take one of {', '.join(kinds[:10])}, set `type`.",
            ]
    is_row = pc.is_in(triples["s"], subjects)
    own = triples.filter(is_row)
    inner = triples.filter(pc.invert(pc.or_(is_row, is_reference))).select(["s", "p", "text"])
    references = own.filter(pc.equal(own["type"], RESOURCE))
    lent = references.join(inner.rename_columns(["text", "then", "lent"]), "text", join_type="inner")
    paths = pc.binary_join_element_wise(lent["p"], lent["then"], " ")
    values = pa.concat_tables(
        [own.select(["s", "p", "text"]), pa.table({"s": lent["s"], "p": paths, "text": lent["lent"]})]
    )
    columns = _pivoted(name, subjects, _with_rare_ones_folded(values, len(subjects)))
    if OTHERS in columns:
        notes = [*notes, f"{name}: its rarest properties share the column {OTHERS}, which is not compared."]
    headers = told_apart([IRI, *("_".join(map(_local, path.split())) for path in columns)])
    # Two files give one address two names, and its literals say more.
    followed = set(lent["p"].unique().to_pylist())
    uncompared = [
        IRI,
        OTHERS,
        *(header for header, path in zip(headers[1:], columns, strict=True) if path in followed),
    ]
    return input_of(name, headers, [subjects, *columns.values()], notes, uncompared)


def _members(name: str, classes: pa.Table, class_name: str) -> pa.Array:
    iris = [iri for iri in classes["text"].unique().to_pylist() if class_name in (iri, _local(iri))]
    if not iris:
        known = _names_of(classes)
        remedy = choices(class_name, known[:50], "classes") if known else ""
        raise ConfigError(f"{name}: no subject is of the `type` '{class_name}'.{remedy}")
    return classes["s"].filter(pc.is_in(classes["text"], pa.array(iris))).unique()


def _names_of(classes: pa.Table) -> list[str]:
    return sorted(set(map(_local, classes["text"].unique().to_pylist())))


def _with_rare_ones_folded(values: pa.Table, rows: int) -> pa.Table:
    """Graphs have thousands of properties that hardly any subject uses."""
    counted = values.group_by("p").aggregate([("s", "count_distinct")]).rename_columns(["p", "rows"])
    later = counted.sort_by([("rows", "descending"), ("p", "ascending")]).slice(
        min(_FEW_PROPERTIES, len(counted))
    )
    is_rare = pc.is_in(values["p"], later.filter(pc.less(later["rows"], _LEAST_FILLED * rows))["p"])
    rare = values.filter(is_rare)
    texts = pc.binary_join_element_wise(rare["p"], rare["text"], " ")
    folded = pa.table([rare["s"], pa.repeat(OTHERS, len(rare)), texts], schema=values.schema)
    return pa.concat_tables([values.filter(pc.invert(is_rare)), folded])


def _pivoted(name: str, subjects: pa.Array, values: pa.Table) -> dict[str, pa.Array]:
    if len(values["p"].unique()) > MAX_COLUMNS:
        raise LimitError(f"{name} has more than the limit of {MAX_COLUMNS:,} properties. Set `type`.")
    keys = ["p", "row", "text"]
    values = values.append_column("row", pc.index_in(values["s"], subjects))
    values = values.group_by(keys).aggregate([]).sort_by([(key, "ascending") for key in keys])
    paths = values["p"].combine_chunks().dictionary_encode()
    codes, rows = np.asarray(paths.indices), np.asarray(values["row"])
    starts = np.flatnonzero(run_starts(codes, rows))
    lists = pa.ListArray.from_arrays(np.append(starts, len(rows)), values["text"].combine_chunks())
    cells, columns = pc.binary_join(lists, SEPARATOR), {}
    for code, path in enumerate(paths.dictionary.to_pylist()):
        own = np.arange(*np.searchsorted(codes[starts], [code, code + 1]))
        at = np.full(len(subjects), -1)
        at[rows[starts[own]]] = own
        columns[path] = cells.take(pa.array(at, mask=at < 0))
    return columns


def _local(iri: str) -> str:
    return re.split("[/#:]", iri.rstrip("/#"))[-1]
