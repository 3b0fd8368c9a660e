"""Cuts a live source down to what identity needs: records, types, keys, and what LinkMaps read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import distinct, pack, unpack
from federate.cleaning.catalogue import find_function
from federate.errors import ConfigError, DataError
from federate.lift.keyed_hash import KEYED_HASH
from federate.lift.lifted import Lifted, Live
from federate.lift.mappings import Rule
from federate.lift.placeholders import Matched
from federate.lift.statements import Fragment
from federate.rdf.terms import BLANK_PREFIX, FEDERATE, RDF_TYPE, RESOURCE, SAME_AS, Term
from federate.sparql import algebra as a

# Says only that its subject is a record.
EXISTS = FEDERATE + "exists"


def check_live_rules(name: str, rules: Sequence[Rule], key: str | None) -> None:
    """`key` is a table's."""
    for rule in rules:
        hashed = tuple(call for call in a.walk(rule.select, a.Call) if call.name == KEYED_HASH)
        reading = [step for step in rule.select.pattern.steps if any(a.walk(step, a.Triple))]
        steps, filters = rule.select.pattern.steps, rule.select.pattern.filters
        sent = steps[: steps.index(reading[-1]) + 1] if reading else ()
        problems = {
            "reads some rows together with others": not rule.reads_rows_alone,
            "makes blank nodes": any(term.is_blank for term in a.walk(rule.template, Term)),
            "hashes the key, which a build must keep": bool(key)
            and a.Var(key or "") in rule.sources_of(hashed),
            "hashes a value inside its graph pattern": any(
                call in hashed for call in a.walk(tuple(reading), a.Call)
            ),
            "has a cleaning function where an endpoint would have to run it": any(
                find_function(call.name)
                for call in a.walk(rule.select if any(a.walk(filters, a.Exists)) else sent, a.Call)
            ),
            "has apf:strSplit before the end of its graph pattern": any(a.walk(sent, a.Split)),
        }
        for problem in (problem for problem, is_so in problems.items() if is_so):
            raise ConfigError(f"Source '{name}' cannot be live, because {rule.label} {problem}.")


def keep_identity(
    name: str, lifted: Lifted, rules: Sequence[Rule], matched: Matched, keys: pa.ChunkedArray | None
) -> None:
    """`keys` are a table's, by row."""
    if pc.starts_with(lifted.nodes, BLANK_PREFIX).true_count:
        raise DataError(
            f"Source '{name}' cannot be live, because it has blank nodes. Mint IRIs in a mapping, or copy it."
        )
    if keys is not None and keys.null_count:
        raise DataError(f"Source '{name}' cannot be live, because {keys.null_count:,} row(s) have no key.")
    fragments, none = lifted.fragments, np.zeros(0, np.int32)
    subjects = distinct(np.concatenate([none, *(fragment.subjects for fragment in fragments)]))
    kept = [
        f
        for f in fragments
        if f.predicate in (RDF_TYPE, SAME_AS)
        or matched.reach.goes_along(f.predicate)
        or matched.reach.goes_against(f.predicate)
    ]
    kept.append(Fragment(EXISTS, RESOURCE, subjects, pa.array(subjects)))
    # Every predicate has an id, as in a copied source.
    named = np.flatnonzero(
        pc.is_in(lifted.nodes, pa.array([fragment.predicate for fragment in fragments], lifted.nodes.type))
    )
    nodes = distinct(
        np.concatenate([named, *(fragment.object_nodes for fragment in kept if fragment.type == RESOURCE)])
    )

    def number(ids: np.ndarray) -> np.ndarray:
        return nodes.searchsorted(ids).astype(np.int32)

    written = {
        triple.predicate.text
        for rule in rules
        for triple in rule.template
        if isinstance(triple.predicate, Term)
    }
    owners, rows = unpack(
        distinct(
            np.concatenate(
                [none, *(pack(f.subjects, f.rows) for f in fragments if f.rows is not None)]
            ).astype(np.int64)
        )
    )
    row_keys = pa.array([], pa.string()) if keys is None else keys.take(rows).combine_chunks()
    lifted.live = Live(
        sorted(written | {fragment.predicate for fragment in fragments}), number(owners), row_keys
    )
    lifted.nodes, lifted.fragments = (
        lifted.nodes.take(nodes),
        [replace(f, rows=None).renumbered(number) for f in kept],
    )
    reasons = pc.replace_substring_regex(lifted.problems["reason"], "(?s)'.*'", "its value")
    lifted.problems = lifted.problems.set_column(3, "reason", reasons)
