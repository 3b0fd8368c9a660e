"""Reads a live SQL source: the columns that some triples need, of the rows that can give them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from federate.base.deadline import Deadline
from federate.base.records import SOURCE_SHIFT, record_prefix
from federate.lift.lifting import Lifter
from federate.lift.mappings import Rule
from federate.lift.placeholders import Fused, separated
from federate.lift.rows import Rows
from federate.lift.statements import Fragment
from federate.live.wanted import Reply, Wanted, narrowed
from federate.rdf.terms import RESOURCE, XSD, XSD_STRING, Term, is_iri
from federate.remote.sql import SqlTable
from federate.resolve.links import shared_key_in
from federate.snapshot.stored import StoredBuild
from federate.sources.databases import column_of, read_database
from federate.sparql import algebra as a

KEYS_AT_A_TIME = 5000
MOST_SEARCHED = 100  # cells; each costs the database a test on every row
_Cells = list[tuple[str, list[str]]]  # alternatives: a column, and the pieces of text that it has


class SqlReader:
    def __init__(self, table: Callable[[], SqlTable], lifter: Lifter, build: StoredBuild) -> None:
        self._table, self._lifter, self._tables, policy = table, lifter, build.tables, build.manifest.policy
        self._source = policy.sources.index(lifter.name)
        self._built_columns = build.manifest.columns_of(lifter.name)
        holds = build.tables.holds.stored
        apart = holds["record"].filter(
            np.asarray(holds["origin"]) == policy.origins.index(shared_key_in(lifter.name))
        )
        # By the IRI that a row mints and its key, the name under which the build kept it apart.
        self._apart: dict[str, dict[str, str]] = {}
        for record, key in build.tables.row_keys.exactly("record", apart.to_pylist()):
            name = build.tables.iri(record)
            minted = unquote(name.removeprefix(record_prefix(policy.base, lifter.name)).rpartition("/")[0])
            self._apart.setdefault(minted, {})[key] = name

    def read(self, wanted: Wanted, deadline: Deadline) -> list[Reply]:
        rules = [
            narrowed(rule, triples)
            for rule in self._lifter.rules
            if (triples := [*filter(wanted.fits, rule.template)])
        ]
        table = self._table()
        objects = [(rule, triple.object) for rule in rules for triple in rule.template]
        cells = None if wanted.objects is None else self._cells(table, objects, wanted.objects, deadline)
        if not rules or cells == []:
            return []
        if wanted.subjects is None:
            return [self._reply(table, rules, None, cells, deadline)]
        nodes = self._tables.dictionary.find_all(list(wanted.subjects))
        records = (self._source << SOURCE_SHIFT | nodes[nodes >= 0]).tolist()
        keys = sorted({row.key for row in self._tables.row_keys.exactly("record", records)} | wanted.keys)
        replies = [self._reply(table, rules, keys, cells, deadline)] if keys else []
        # The build knows no key of a newer row, so that is sought by the cell that would mint its IRI.
        subjects = [(rule, triple.subject) for rule in rules for triple in rule.template]
        new = list(map(Term, wanted.unseen))
        if new and (minting := self._cells(table, subjects, new, deadline)):
            replies.append(self._reply(table, rules, None, minting, deadline))
        return replies

    def _reply(
        self,
        table: SqlTable,
        rules: list[Rule],
        keys: list[str] | None,
        cells: _Cells | None,
        deadline: Deadline,
    ) -> Reply:
        key = column_of(table, self._lifter.key or "")
        names = [
            *dict.fromkeys(
                [self._lifter.key or "", *(variable.name for rule in rules for variable in rule.inputs)]
            )
        ]

        for name in (name for name in names if name in self._built_columns):
            column_of(table, name)  # a column that is gone must not pass for blank cells

        def rows_of(columns: Sequence[str]) -> Iterator[Sequence[Sequence[Any]]]:
            for at in range(0, len(keys or [key]), KEYS_AT_A_TIME):
                among = (key, keys[at : at + KEYS_AT_A_TIME]) if keys else None
                yield from table.read(columns, among, deadline, cells or ())

        found = read_database(table, self._lifter.name, names, rows_of)
        rows, nodes, fragments = self._lifter.lift_rows(found, names, rules)
        chosen = f"the rows with {len(keys):,} key(s)" if keys else "every row"
        if cells:
            chosen = "the rows where " + " or ".join(
                f"{name} has {' and '.join(pieces)}" for name, pieces in cells
            )
        sent = f"SELECT {', '.join(names)}, of {chosen}"
        return Reply(
            sent, len(rows), *self._kept_apart(rows, nodes, fragments), rows.written_keys, bool(keys)
        )

    def _cells(
        self,
        table: SqlTable,
        places: list[tuple[Rule, a.Var | Term]],
        terms: Collection[Term],
        deadline: Deadline,
    ) -> _Cells | None:
        """Tests that every row with one of the terms there passes, however its cell is padded or composed."""
        tests = set()
        for rule, made in places:
            found = _cells_behind(rule, made, terms)
            if found is None or (self._apart and made not in rule.inputs):
                return None
            if found[0] in self._built_columns:
                tests |= {(column_of(table, found[0]), _pieces(cell)) for cell in found[1]}
        is_usable = len(tests) <= MOST_SEARCHED and all(pieces for _, pieces in tests)
        is_usable = is_usable and all(table.is_searchable(name, deadline) for name in {n for n, _ in tests})
        return [(column, list(pieces)) for column, pieces in sorted(tests)] if is_usable else None

    def _kept_apart(
        self, rows: Rows, nodes: pa.Array, fragments: list[Fragment]
    ) -> tuple[pa.Array, list[Fragment]]:
        fused, names = {}, {}
        for node, iri in enumerate(nodes.to_pylist() if self._apart else ()):
            if by_key := self._apart.get(iri):
                named = {
                    row: by_key[key] for row, key in enumerate(rows.written_keys.to_pylist()) if key in by_key
                }
                if named:
                    fused[node], names[node] = (
                        Fused(iri, np.array(list(named)), [], False),
                        list(named.values()),
                    )
        return separated(nodes, fragments, fused, names) if fused else (nodes, fragments)


def _pieces(cell: str) -> tuple[str, ...]:
    """A database spells fractions, large floats, and the T and Z of a time, in ways of its own."""
    if re.fullmatch(r"[-+0-9.eE]*[.eE][-+0-9]*|-?[0-9]{16,}", cell):
        return ()
    return tuple(sorted(re.findall("[A-Za-z]{2,}|[0-9]+", cell), key=len, reverse=True)[:3])


def _cells_behind(rule: Rule, made: a.Var | Term, terms: Collection[Term]) -> tuple[str, set[str]] | None:
    """The column that a template's object comes from, and the cleaned cells that would make these terms."""
    if not isinstance(made, a.Var) or any(a.walk(rule.select, a.Values)):
        return None
    if made in rule.inputs:
        return made.name, {term.text for term in terms if term.type == XSD_STRING}
    binds = [bind for bind in a.walk(rule.select, a.Bind) if bind.variable == made]
    match [bind.expression for bind in binds]:
        case [a.Call("IRI", (a.Call("CONCAT", (Term(prefix, _), last)), *_))] if is_iri(prefix):
            rests = {
                t.text.removeprefix(prefix) for t in terms if t.type == RESOURCE and t.text.startswith(prefix)
            }
            match last:
                case a.Var(name) if last in rule.inputs:
                    return name, rests
                case a.Call("ENCODE_FOR_URI", (a.Var(name) as column,)) if column in rule.inputs:
                    return name, set(map(unquote, rests))
        case [a.Call(name, _)] if name.startswith(XSD) and all(term.type == RESOURCE for term in terms):
            return "", set()  # a cast gives no IRI
    return None
