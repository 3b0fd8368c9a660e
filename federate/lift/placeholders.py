"""Keeps apart the rows that mint one IRI but are plainly not one thing, as with a tax id of 000000000."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Mask, pack
from federate.base.records import Ids, Nodes
from federate.lift.rows import picked
from federate.lift.statements import Fragment, about, distinct
from federate.partitions.spilling import concatenated_texts
from federate.partitions.stepping import filled, slices, stretches
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.names import PERSONAL_NAMES, role_of
from federate.rdf.terms import BLANK_PREFIX, RDF_TYPE, RESOURCE, XSD_STRING
from federate.sparql.paths import Reach


@dataclass(frozen=True)
class Matched:
    """What the LinkMaps compare."""

    classes: Collection[str]
    properties: Collection[str]
    max_group: int
    reach: Reach
    # A LinkMap that reads every property counts only for names. Rows of one customer differ in the rest.
    names: bool = False


@dataclass(frozen=True)
class Fused:
    iri: str
    rows: Ids
    parts: list[str]  # for each row, what tells its record from the others
    is_crowd: bool  # or else its rows have different keys in a unique source


def find_fused(
    nodes: pa.Array,
    fragments: Sequence[Fragment],
    matched: Matched,
    keys: pa.ChunkedArray | None,
    unique: bool,
    workers: Workers = UNBOUNDED,
) -> dict[int, Fused]:
    """By node, the IRIs whose rows must stay separate records."""
    by_row = [fragment for fragment in fragments if fragment.rows is not None]
    is_member, most_rows = np.zeros(len(nodes), bool), workers.zeros(len(nodes), np.int32)
    for fragment in (f for f in by_row if (f.predicate, f.type) == (RDF_TYPE, RESOURCE)):
        for piece in fragment.pieces():
            classes = [
                node for node in np.unique(piece.object_nodes) if nodes[node].as_py() in matched.classes
            ]
            members = piece.subjects[np.isin(piece.object_nodes, classes)]
            is_member[members] = True
            np.add.at(most_rows, members, np.int32(1))
    by_key = unique and keys is not None
    is_suspect = most_rows > (1 if by_key else matched.max_group)
    for fragment in filter(is_name, by_row):
        is_suspect |= _has_more_values(fragment, len(nodes), matched.max_group, workers)
    if not is_suspect.any():
        return {}

    tables = []
    for fragment in (piece for whole in about(by_row, is_suspect, workers) for piece in whole.pieces()):
        assert fragment.rows is not None
        is_resource, count = fragment.type == RESOURCE, len(fragment)
        texts = nodes.take(fragment.objects) if is_resource else fragment.objects
        is_matched = np.full(
            count, fragment.predicate in matched.properties or (matched.names and is_name(fragment))
        )
        if is_resource:  # each row has blank nodes of its own, whatever it says
            is_matched &= ~np.asarray(pc.starts_with(texts, BLANK_PREFIX))
        columns = {
            "s": fragment.subjects,
            "at": fragment.rows,
            "key": pa.nulls(count, pa.string()) if keys is None else picked(keys, fragment.rows),
            "p": pa.repeat(fragment.predicate, count),
            "text": texts,
            "is_matched": is_matched & is_member[fragment.subjects],
            "is_name": np.full(count, is_name(fragment)),
            "describes": is_matched | (not is_resource),
        }
        tables.append(workers.keep(pa.table(columns)))
    with workers.database() as database:
        database.register("said", pa.concat_tables(tables))
        found = database.execute(_FUSED, {"most": matched.max_group, "by_key": by_key}).fetchall()
    return {
        node: Fused(nodes[node].as_py(), np.array(rows), parts, crowd) for node, rows, parts, crowd in found
    }


def is_name(fragment: Fragment) -> bool:
    return fragment.type == XSD_STRING and role_of(fragment.predicate) in PERSONAL_NAMES


def _has_more_values(fragment: Fragment, size: int, most: int, workers: Workers) -> Mask:
    """By subject, whether it has more than `most` distinct values."""

    def has_more(fragments: Sequence[Fragment]) -> Mask:
        counts = workers.zeros(size, np.int32)
        for subjects in slices(*(one.subjects for one in fragments)):
            np.add.at(counts, subjects, np.int32(1))
        return counts > most

    return has_more(distinct(about([fragment], has_more([fragment]), workers), workers))


# Rows that say the same count once: a customer on 200 orders, with two phones, is one customer.
# A part is a hash of what its row publishes anyway, and so gives away no key.
_FUSED = """
WITH by_property AS (
    SELECT s, "at", p, any_value(key) AS key, bool_or(is_matched) AS is_matched, bool_or(is_name) AS is_name,
        bool_or(describes) AS describes, list_sort(list(DISTINCT text)) AS texts
    FROM said GROUP BY s, "at", p
), disagreeing AS (
    SELECT s, count(DISTINCT list_transform(texts, lambda text: lower(text))) AS variants
    FROM by_property GROUP BY s, p
    HAVING (bool_or(is_matched) AND variants > 1)
        OR (bool_or(is_name) AND variants > greatest($most, count(*) / 2))
), by_row AS (
    SELECT s, "at", any_value(key) AS key,
        left(sha256(coalesce(to_json(list((p, texts) ORDER BY p) FILTER (describes))::VARCHAR, '')), 16)
            AS part
    FROM by_property SEMI JOIN disagreeing USING (s) GROUP BY s, "at"
)
SELECT s, list("at" ORDER BY "at"), list(part ORDER BY "at"), count(DISTINCT part) > $most AS crowd
FROM by_row GROUP BY s HAVING crowd OR ($by_key AND count(DISTINCT key) > 1)
"""


def separated(
    nodes: pa.Array,
    fragments: Sequence[Fragment],
    fused: dict[int, Fused],
    names: dict[int, list[str]],
    workers: Workers = UNBOUNDED,
) -> tuple[pa.Array, list[Fragment]]:
    """The statements, with each fused IRI replaced by the name that its row has in `names`."""
    new = pa.array([name for node in fused for name in names[node]], pa.large_string()).dictionary_encode()
    pairs = np.concatenate([node << 32 | group.rows for node, group in fused.items()])
    order = np.argsort(pairs)
    pairs, targets = pairs[order], np.asarray(new.indices)[order] + np.int32(len(nodes))

    def renamed(fragment: Fragment) -> Fragment:
        assert fragment.rows is not None
        rows = fragment.rows

        def number(ids: Nodes, own: slice) -> Nodes:
            wanted = pack(ids[own], rows[own])
            at = np.minimum(np.searchsorted(pairs, wanted), len(pairs) - 1)
            return np.where(pairs[at] == wanted, targets[at], ids[own])

        def numbered(ids: Nodes) -> Nodes:
            return filled((number(ids, own) for own in stretches(len(ids))), len(ids), np.int32, workers)

        return workers.keep(fragment.renumbered(numbered))

    nodes = concatenated_texts([nodes, new.dictionary], workers)
    return nodes, [f if f.rows is None else renamed(f) for f in fragments]
