"""Golden records as tables: a row for each entity, or a row for each value with where it came from."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import distinct, run_starts
from federate.base.records import Ids
from federate.compiler.literals import CANONICAL
from federate.compiler.values import Kind
from federate.errors import LimitError, NotFoundError
from federate.query.census import of_class
from federate.query.golden import Golden
from federate.query.link_tables import record_names, source_names
from federate.rdf.columns import large
from federate.rdf.names import shortened
from federate.snapshot.snapshot import Snapshot

SEPARATOR = " | "
MOST_CELLS = 500_000_000
_TYPES = {
    Kind.INTEGER.term_type: pa.int64(),
    Kind.DATE.term_type: pa.date32(),
    Kind.BOOLEAN.term_type: pa.bool_(),
}


_SPELLINGS = {kind.term_type: CANONICAL[kind] for kind in (Kind.INTEGER, Kind.DATE, Kind.BOOLEAN)}
_SPELLINGS[Kind.DECIMAL.term_type] = r"-?\d{1,20}(?:\.\d{1,18})?"


def golden_values(snapshot: Snapshot, class_name: str | None) -> pa.Table:
    rows, take = _survivors(snapshot, class_name, "s, p"), snapshot.dictionary.take

    def spelt(column: str, spell: Callable[[Ids], pa.Array]) -> pa.Array:
        """Each text once, since these repeat in millions of rows."""
        ids = rows[column].combine_chunks().dictionary_encode()
        return pa.DictionaryArray.from_arrays(ids.indices, spell(np.asarray(ids.dictionary)))

    return pa.table(
        {
            "entity": spelt("s", take),
            "property": spelt("p", take),
            "value": rows["text"],
            "source": source_names(snapshot, np.asarray(rows["record"])),
            "record": spelt("record", partial(record_names, snapshot)),
            "rule": rows["rule"],
        }
    )


def golden_records(snapshot: Snapshot, class_name: str | None) -> pa.Table:
    rows = _survivors(snapshot, class_name, "p, s")
    subjects, predicates = np.asarray(rows["s"]), np.asarray(rows["p"])
    entities, starts = distinct(subjects), np.flatnonzero(run_starts(predicates))
    if len(entities) * len(starts) > MOST_CELLS:
        raise LimitError(
            f"{len(entities):,} entities by {len(starts):,} properties pass the limit of "
            f"{MOST_CELLS:,} cells. Export one class at a time, or golden-values."
        )
    columns = {"entity": snapshot.dictionary.take(entities)}
    for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False):
        first = np.flatnonzero(run_starts(subjects[start:stop]))
        cells = texts = rows["text"][start:stop].combine_chunks()
        if len(first) < len(texts):
            cells = pc.binary_join(
                pa.LargeListArray.from_arrays([*first, len(texts)], texts), large(SEPARATOR)
            )
        elif len(types := rows["type"][start:stop].unique()) == 1:
            cells = _typed(texts, types[0].as_py())
        at = np.full(len(entities), -1)
        at[np.searchsorted(entities, subjects[start:stop][first])] = np.arange(len(first))
        name = shortened(snapshot.dictionary.text(int(predicates[start])), snapshot.manifest.prefixes)
        columns[name] = cells.take(pa.array(at, mask=at < 0))
    return pa.table(columns)


def _typed(texts: pa.Array, term_type: str) -> pa.Array:
    """Numbers, dates and truth values as such, if all of a column's are well-formed."""
    wanted = _TYPES.get(term_type)
    if term_type == Kind.DECIMAL.term_type:
        places = pc.max(pc.utf8_length(pc.replace_substring_regex(texts, r"^[^.]*\.?", ""))).as_py()
        wanted = pa.decimal128(38, min(places, 38))
    # Arrow reads 0x10 as a number, and lets a long decimal overflow.
    spelling = _SPELLINGS.get(term_type)
    if not (spelling and pc.all(pc.match_substring_regex(texts, f"^(?:{spelling})$")).as_py()):
        return texts
    try:
        return texts.cast(wanted or texts.type)
    except pa.ArrowInvalid:
        return texts


def _survivors(snapshot: Snapshot, class_name: str | None, order: str) -> pa.Table:
    golden, chosen = Golden(snapshot), ""
    cursor = golden.cursor()
    if class_name:
        if not len(members := of_class(snapshot, iri := snapshot.expand(class_name))):
            raise NotFoundError(f"No entity is of the class <{iri}>.")
        cursor.register("chosen", pa.table({"s": members}))
        chosen = "SEMI JOIN chosen USING (s)"
    query = f"""SELECT s, p, o, text, type, record, rule FROM {golden.table()} {chosen}
        ORDER BY {order}, text, o"""
    rows = cursor.sql(query).to_arrow_table()
    iris = snapshot.dictionary.take(rows["o"].combine_chunks())
    return rows.set_column(3, "text", pc.coalesce(rows["text"].cast(pa.large_string()), iris))
