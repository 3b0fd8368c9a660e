"""A graph as tables: one for each class, with a column for each property that leads to text."""

import pyarrow as pa
import pyarrow.compute as pc

from federate.drafting.names import local_name
from federate.drafting.plan import Place, Records
from federate.rdf.terms import BLANK_PREFIX, OWL, RDF, RDF_TYPE, RDFS, RESOURCE
from federate.sources.parts import TRIPLES

_MOST_CLASSES = 50
_MOST_PROPERTIES = 200
_ABOUT_VOCABULARY = (RDF, RDFS, OWL, "http://www.w3.org/ns/shacl#")
ADDRESS_SCHEME = "^(mailto|tel):"


def classes_in(place: Place, batches: list[pa.RecordBatch]) -> list[Records]:
    triples = pa.Table.from_batches(batches, TRIPLES).combine_chunks()
    is_resource = pc.equal(triples["type"], RESOURCE)
    is_address = pc.and_(is_resource, pc.match_substring_regex(triples["text"], ADDRESS_SCHEME))
    texts = triples.filter(pc.or_(pc.invert(is_resource), is_address))
    links = triples.filter(pc.and_(is_resource, pc.starts_with(triples["text"], BLANK_PREFIX)))
    # A blank node that something refers to, such as an address, lends that its values.
    inner = links["text"].unique()
    lent = links.select(["s", "p", "text"]).join(
        texts.rename_columns(["text", "then", "lent", "type"]), "text", join_type="inner"
    )
    paths = pc.binary_join_element_wise(lent["p"], lent["then"], ">/<")
    values = pa.concat_tables(
        [texts, pa.table([lent["s"], paths, lent["lent"], lent["type"]], schema=TRIPLES)]
    )

    found = []
    for iri, subjects in _members(triples, inner).items():
        own = values.filter(pc.is_in(values["s"], subjects))
        records = Records(
            f"{place.name}.{local_name(iri)}" if iri else place.name, place, _pivoted(subjects, own)
        )
        records.is_graph, records.rdf_class = True, iri
        records.has_blanks = pc.any(pc.starts_with(subjects, BLANK_PREFIX)).as_py()
        records.addressed = {
            f"<{p}>" for p in own["p"].filter(pc.equal(own["type"], RESOURCE)).unique().to_pylist()
        }
        if records.rows.num_columns:
            found.append(records)
    return found


def _members(triples: pa.Table, inner: pa.Array) -> dict[str | None, pa.Array]:
    """Each subject counts for one class, the largest first. Without any class, all the IRIs are one."""
    typed = triples.filter(pc.and_(pc.equal(triples["p"], RDF_TYPE), pc.equal(triples["type"], RESOURCE)))
    typed = typed.filter(pc.invert(pc.is_in(typed["s"], inner)))
    if not len(typed):
        subjects = triples["s"].unique()
        return {None: subjects.filter(pc.invert(pc.starts_with(subjects, BLANK_PREFIX)))}
    members: dict[str | None, pa.Array] = {}
    taken = pa.array([], pa.string())
    for iri in _commonest(typed["text"]):
        if len(members) < _MOST_CLASSES and not iri.startswith((*_ABOUT_VOCABULARY, BLANK_PREFIX)):
            subjects = typed["s"].filter(pc.equal(typed["text"], iri)).unique()
            if 2 * pc.is_in(subjects, taken).true_count < len(subjects):
                members[iri], taken = subjects, pa.concat_arrays([taken, subjects])
    return members


def _commonest(texts: pa.ChunkedArray) -> list[str]:
    counted = pc.value_counts(texts).to_pylist()
    return [item["values"] for item in sorted(counted, key=lambda item: (-item["counts"], item["values"]))]


def _pivoted(subjects: pa.Array, values: pa.Table) -> pa.Table:
    paths, columns = sorted(_commonest(values["p"])[:_MOST_PROPERTIES]), {}
    places = pc.index_in(values["p"], pa.array(paths, pa.string()))
    values = values.append_column("place", places).filter(places.is_valid()).sort_by("text")
    for at, path in enumerate(paths):
        own = values.filter(pc.equal(values["place"], at))
        cells = own["text"].take(pc.index_in(subjects, own["s"].combine_chunks()))
        is_address = pc.any(pc.equal(own["type"], RESOURCE)).as_py()
        columns[f"<{path}>"] = pc.replace_substring_regex(cells, ADDRESS_SCHEME, "") if is_address else cells
    return pa.table(columns)
