"""Writes links as SSSOM/TSV with embedded metadata."""

from collections.abc import Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from federate.base.records import record_namespace
from federate.linksets.confidence import confidences
from federate.linksets.curies import shortened
from federate.linksets.links import DIFFERENT, UNSURE
from federate.linksets.vocabulary import POSSIBLY_SAME_AS, SSSOM, SSSOM_PREFIXES
from federate.rdf.columns import Escaper, joined, large
from federate.rdf.terms import SAME_AS, STANDARD_PREFIXES
from federate.tabular.formats import write_table_file

JUSTIFICATIONS = {
    "decision": "semapv:ManualMappingCuration",
    "LinkMap": "semapv:CompositeMatching",
    "learned LinkMap": "semapv:CompositeMatching",
}
OTHER_JUSTIFICATION = "semapv:UnspecifiedMatching"
_escape_list_item = Escaper({"\\": "\\\\", "|": "\\|"})


def write_sssom(links: pa.Table, base: str, prefixes: Mapping[str, str]) -> Iterator[bytes]:
    def text(name: str) -> pa.Array:
        return links[name].combine_chunks()

    verdicts, size = text("verdict"), len(links)
    predicates = large(pc.if_else(pc.equal(verdicts, UNSURE), POSSIBLY_SAME_AS, SAME_AS))
    curies, used = shortened(
        pa.concat_arrays([text("a"), predicates, text("b")]),
        {"base": base, "record": record_namespace(base), **STANDARD_PREFIXES, **prefixes},
    )
    justifications = pc.take(
        list(JUSTIFICATIONS.values()), pc.index_in(text("strategy"), pa.array(list(JUSTIFICATIONS)))
    )
    rules = pc.utf8_rtrim(joined(text("strategy"), " ", text("rule").fill_null("")), " ")
    columns = {
        "subject_id": curies[:size],
        "predicate_id": curies[size : 2 * size],
        "predicate_modifier": pc.if_else(pc.equal(verdicts, DIFFERENT), "Not", None),
        "object_id": curies[2 * size :],
        "mapping_justification": justifications.fill_null(OTHER_JUSTIFICATION),
        "author_label": _escape_list_item(text("author")),
        "mapping_date": pc.utf8_slice_codeunits(text("time"), 0, len("YYYY-MM-DD")),
        "confidence": confidences(links),
        "curation_rule_text": _escape_list_item(rules),
        "comment": pc.coalesce(text("note"), text("refusal")),
    }
    yield _metadata(used, base)
    # The specification asks for no empty columns.
    filled = {name: cells for name, cells in columns.items() if cells.null_count < size or not size}
    yield from write_table_file(pa.table(filled), "tsv")


def _metadata(used: Mapping[str, str], base: str) -> bytes:
    import yaml

    metadata = {
        "curie_map": {name: used[name] for name in sorted(used) if name not in SSSOM_PREFIXES},
        "mapping_set_id": f"{base}linkset",
        "license": SSSOM + "license/unspecified",
    }
    lines = yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True, encoding="utf-8").splitlines(True)
    return b"".join(b"#" + line for line in lines)
