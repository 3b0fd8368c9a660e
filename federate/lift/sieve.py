"""Takes what was erased out of a source's statements, each time that it is read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Mask
from federate.base.records import Ids
from federate.lift.lifted import Keyed, Lifted
from federate.lift.marks import Marks, key_text
from federate.lift.statements import Fragment
from federate.rdf.columns import joined, large
from federate.rdf.terms import BLANK_PREFIX, RESOURCE

_MOST_LINES = 10


def rows_describing(fragments: Sequence[Fragment], is_subject: Mask, count: int) -> Mask:
    found = np.zeros(count, bool)
    for fragment in fragments:
        if fragment.rows is not None:
            found[fragment.rows[is_subject[fragment.subjects]]] = True
    return found


def mentions(fragment: Fragment, is_node: Mask) -> Mask:
    found: Mask = is_node[fragment.subjects]
    return found | is_node[fragment.object_nodes] if fragment.type == RESOURCE else found


def going(
    nodes: pa.Array, fragments: Sequence[Fragment], is_person: Mask, is_part: Mask, is_theirs: Mask
) -> list[Mask]:
    """By fragment, the statements that go. `is_theirs` tells the rows that describe the people."""
    in_rows = [np.zeros(len(f), bool) if f.rows is None else is_theirs[f.rows] for f in fragments]
    goes = [
        mentions(fragment, is_person) | (is_own & mentions(fragment, is_part))
        for fragment, is_own in zip(fragments, in_rows, strict=True)
    ]
    if not (is_blank := np.asarray(pc.starts_with(nodes, BLANK_PREFIX))).any():
        return goes

    is_loose, edges = np.zeros(len(nodes), bool), [np.zeros((2, 0), np.int32)]
    for fragment, is_own, is_going in zip(fragments, in_rows, goes, strict=True):
        is_loose[fragment.subjects[is_own]] = True
        if fragment.type == RESOURCE:
            is_loose[fragment.object_nodes[is_going]] = True
            ends = np.stack([fragment.subjects, fragment.object_nodes])
            edges.append(ends[:, ~is_going & is_blank[fragment.object_nodes]])
    owners, blanks = np.concatenate(edges, axis=1)
    # A blank node stays if anything that stays leads to it.
    is_loose = spread(is_loose & is_blank, owners, blanks)
    is_loose &= ~spread(~is_loose, owners, blanks)
    return [is_going | mentions(f, is_loose) for f, is_going in zip(fragments, goes, strict=True)]


def sift(marks: Marks, source: str, lifted: Lifted, key: str | None, is_live: bool) -> Mask | None:
    """Changes `lifted`. Gives the rows whose keys must leave no hash, if there is anything to take out."""
    if not marks:
        return None
    rows, fragments = lifted.rows, lifted.fragments
    is_person, is_part = marks.find(lifted.nodes, "person", "part", source=source)
    keys = rows.column(key) if rows and key and key not in rows.absent else None
    is_void = voided_rows(marks, source, keys, len(rows or ()))
    if not (is_person.any() or is_void.any()):
        return None
    is_theirs = rows_describing(fragments, is_person, len(is_void)) | is_void
    is_forgotten = np.zeros(len(is_void), bool)
    if keys is not None:
        own = keys.filter(is_theirs).drop_null().unique()
        [is_marked] = marks.find([key_text("", one) for one in own.to_pylist()], "key")
        is_forgotten = np.asarray(pc.is_in(keys, own.filter(is_marked)))
        is_theirs |= is_forgotten
    _account_for(source, key, lifted, is_person, is_void)
    # A build keeps the key of each live row that gives a statement.
    is_void |= is_forgotten & is_live
    goes = going(lifted.nodes, fragments, is_person, is_part, is_theirs)
    gone = set(lifted.nodes.filter(is_person).to_pylist())
    lifted.nodes, lifted.fragments = remaining(lifted.nodes, fragments, goes, is_void)
    groups = ((why, [name for name in names if name not in gone]) for why, names in lifted.kept_apart)
    lifted.kept_apart = [(why, names) for why, names in groups if names]
    if rows:
        lifted.problems = lifted.problems.filter(~is_theirs[rows.positions(lifted.problems)])
        hide_cells(lifted, is_theirs)
    return is_forgotten


def _account_for(source: str, key: str | None, lifted: Lifted, is_person: Mask, is_void: Mask) -> None:
    """Their key may be someone else's now. The warning names lines, since a key would be a trace."""
    is_record = np.zeros(len(is_person), bool)
    for fragment in lifted.fragments:
        is_record[fragment.subjects[is_person[fragment.subjects]]] = True
    is_described = rows_describing(lifted.fragments, is_person, len(is_void))
    lifted.barred = int(np.count_nonzero(is_record) + np.count_nonzero(is_void & ~is_described))
    if not lifted.barred:
        return
    at, place = np.flatnonzero(is_described | is_void), ""
    if lifted.rows and len(at):
        shown = at[:_MOST_LINES]
        lines = zip(lifted.rows.labels(shown).to_pylist(), lifted.rows.lines[shown].tolist(), strict=True)
        place = f" ({', '.join(f'{file}:{line}' for file, line in lines)}{', ...' * (len(at) > len(shown))})"
    lifted.warnings.append(
        f"Source '{source}': {lifted.barred:,} record(s) are barred, since they have the IRI or key of "
        f"someone who was erased{place}. Remove them from the source. If it has given a key to someone "
        f"else, `federate admit {source} {'KEY' if key else 'IRI'}` lets them in."
    )


def voided_rows(marks: Marks, source: str, keys: pa.ChunkedArray | None, count: int) -> Mask:
    if keys is None or not marks.has("row"):
        return np.zeros(count, bool)
    texts = joined(key_text(source, ""), large(pc.utf8_trim_whitespace(keys).combine_chunks()))
    return marks.find(texts, "row")[0]


def remaining(
    nodes: pa.Array, fragments: Sequence[Fragment], goes: Sequence[Mask], is_void: Mask
) -> tuple[pa.Array, list[Fragment]]:
    """Without those statements and void rows, and without the IRIs that only they had."""
    kept, predicates = [], pa.array([fragment.predicate for fragment in fragments], nodes.type)
    is_used = np.array(pc.is_in(nodes, predicates))
    for fragment, is_going in zip(fragments, goes, strict=True):
        is_out = is_going if fragment.rows is None else is_going | is_void[fragment.rows]
        if len(rest := fragment.take(np.flatnonzero(~is_out)) if is_out.any() else fragment):
            kept.append(rest)
            is_used[rest.subjects] = True
            if rest.type == RESOURCE:
                is_used[rest.object_nodes] = True
    ids = (np.cumsum(is_used) - 1).astype(np.int32)
    return nodes.filter(is_used), [fragment.renumbered(ids.take) for fragment in kept]


def hide_cells(lifted: Lifted, is_theirs: Mask) -> None:
    """From whatever shows the cells behind values, and from warnings that quote an example."""
    assert lifted.rows is not None
    numbers, *columns = (cells := lifted.rows.cells).columns
    if lifted.warnings:
        for cell in {cell for column in columns for cell in column.filter(is_theirs).drop_null().to_pylist()}:
            lifted.warnings = [warning.replace(f"'{cell}'", "a value") for warning in lifted.warnings]
    hidden = [pc.if_else(pa.array(is_theirs), None, column) for column in columns]
    lifted.rows = replace(lifted.rows, cells=pa.table([numbers, *hidden], schema=cells.schema))


def without_keys(keyed: Keyed, hashes: Ids) -> Keyed:
    """These keys' hashes have no secret in them, so a guess could be checked against them."""
    is_kept, known = ~np.isin(keyed.keys, hashes), keyed.provenance
    return replace(
        keyed,
        keys=keyed.keys[is_kept],
        digests=keyed.digests[is_kept],
        provenance=known and replace(known, keys=np.where(np.isin(known.keys, hashes), 0, known.keys)),
    )


def spread(is_start: Mask, owners: Ids, blanks: Ids) -> Mask:
    """By node: the starts, and the blank nodes that they lead to."""
    is_reached = is_start.copy()
    while len(new := blanks[is_reached[owners] & ~is_reached[blanks]]):
        is_reached[new] = True
    return is_reached
