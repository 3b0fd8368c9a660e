"""The relations that patterns start from: one triple pattern, or a block of VALUES."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from federate.compiler import sql
from federate.compiler.comparisons import same_term
from federate.compiler.context import Context
from federate.compiler.dataset import Dataset, Statements, total
from federate.compiler.literals import IS_CANONICAL, constant, decoded, kind_of, spelling_of
from federate.compiler.relations import UNIT, Relation
from federate.compiler.scope import Scope
from federate.compiler.values import TEMPORAL, Kind, Value, Variant, single
from federate.rdf.terms import RESOURCE, Term
from federate.sparql.algebra import HIDDEN, Values, Var

GRAPH_NUMBER = Var(HIDDEN + "graph")


@dataclass(frozen=True)
class ActiveGraph:
    context: Context
    dataset: Dataset
    statements: Statements
    each_graph: bool = False  # scans also bind GRAPH_NUMBER

    def scan(self, subject: Var | Term, predicate: Var | Term, object_: Var | Term) -> Relation:
        if isinstance(predicate, Term):
            return self.scan_any(subject, [predicate.text], object_)
        return self._scan(subject, predicate, object_, list(self.dataset.predicates), sql.TRUE)

    def scan_any(self, subject: Var | Term, predicates: Sequence[str], object_: Var | Term) -> Relation:
        present = [iri for iri in predicates if iri in self.dataset.predicates]
        listed = ", ".join(self._resource(Term(iri)) for iri in present)
        condition = f"(p IN ({listed}))" if present[1:] else f"(p = {listed})" if present else sql.FALSE
        return self._scan(subject, None, object_, present, condition)

    def _scan(
        self,
        subject: Var | Term,
        predicate: Var | None,
        object_: Var | Term,
        predicates: list[str],
        chosen: str,
    ) -> Relation:
        context = self.context
        statistics = total(self.dataset.predicates[iri] for iri in predicates)
        names = {
            column: context.name() for column in ("s", "p", "o", "text", "type", "number", "amount", "source")
        }
        conditions = [self.statements.condition, chosen]
        rows: float = statistics.rows
        scope = Scope(context, {}, inline=True)

        def resource(column: str) -> Variant:
            return Variant(Kind.RESOURCE, names[column], encoded=context.dictionary is not None)

        found: list[tuple[Var, Value, float]] = []
        if isinstance(subject, Var):
            found.append((subject, Value((resource("s"),)), statistics.subjects))
        else:
            conditions.append(f"(s = {self._resource(subject)})")
            rows /= max(1, statistics.subjects)
        if predicate:
            found.append((predicate, Value((resource("p"),)), len(predicates)))
        if isinstance(object_, Var):
            ready = {kind: Variant(kind, names["number"]) for kind in (Kind.INTEGER, *TEMPORAL)}
            ready |= {Kind.RESOURCE: resource("o"), Kind.DECIMAL: Variant(Kind.DECIMAL, names["amount"])}
            value = decoded(scope, names["text"], names["type"], statistics.types, ready)
            value = replace(value, stored=(names["text"], names["type"]) if context.dictionary else None)
            found.append((object_, value, statistics.objects))
        else:
            conditions.append(self._object_is(object_, statistics.types))
            rows /= max(1, statistics.objects)
        if self.each_graph:
            found.append((GRAPH_NUMBER, single(Kind.INTEGER, names["source"]), len(self.dataset.graphs)))

        values: dict[Var, Value] = {}
        repeats = []
        for variable, value, _ in found:
            if variable in values:
                repeats.append(same_term(context, values[variable], value))
            values.setdefault(variable, replace(value, certain=True))
        used = set(
            re.findall(r"\w+", " ".join(c for _, v, _ in found for c in (*v.columns, *(v.stored or ()))))
        )
        columns = ", ".join(f"{column} AS {name}" for column, name in names.items() if name in used) or "true"
        source = f"(SELECT {columns} FROM {self.statements.table} WHERE {sql.all_of(conditions)})"
        distinct = {variable: spread for variable, _, spread in found}
        return Relation(source, values, rows, distinct).where(sql.all_of(repeats))

    def _resource(self, term: Term) -> str:
        dictionary = self.context.dictionary
        if term.type != RESOURCE:
            return "NULL"
        if dictionary is None:
            return self.context.bind(term.text)
        node = dictionary.find(term.text)
        return "NULL" if node is None else str(node)

    def _object_is(self, term: Term, types: dict[str, int]) -> str:
        if term.type not in types:
            return sql.FALSE
        if term.type == RESOURCE:
            return f"(o = {self._resource(term)})"
        tests = [f"(type = {self.context.bind(term.type)})"] if len(types) > 1 else []
        if (
            kind_of(term.type) in (Kind.INTEGER, Kind.DATE)
            and types[term.type] == spelling_of(term) == IS_CANONICAL
        ):
            return sql.all_of([f"(number = {constant(self.context, term).variants[0].value})", *tests])
        return sql.all_of([f"(text = {self.context.bind(term.text)})", *tests])


def values_relation(context: Context, block: Values) -> Relation:
    if len(block.rows) == 1:
        row = zip(block.variables, block.rows[0], strict=True)
        return Relation(UNIT.source, {variable: constant(context, term) for variable, term in row if term})
    columns = [f"unnest(range({len(block.rows)}))"]
    scope = Scope(context, {})

    def column(cells: list[object], sql_type: str) -> str:
        name = context.name()
        columns.append(f"unnest({context.bind(tuple(cells), sql_type + '[]')}) AS {name}")
        return name

    for index, variable in enumerate(block.variables):
        terms = [row[index] for row in block.rows]
        types: dict[str, int] = {}
        for term in filter(None, terms):
            types[term.type] = min(spelling_of(term), types.get(term.type, IS_CANONICAL))
        ready = {}
        if context.dictionary and RESOURCE in types:
            resources = [term.text if term and term.type == RESOURCE else None for term in terms]
            nodes = [text and context.dictionary.find(text) for text in resources]
            if nodes.count(None) == resources.count(None):
                ready[Kind.RESOURCE] = Variant(Kind.RESOURCE, column(list(nodes), "INTEGER"), encoded=True)
        text, term_type = (column([term and term[part] for term in terms], "VARCHAR") for part in (0, 1))
        scope.values[variable] = replace(decoded(scope, text, term_type, types, ready), certain=all(terms))
    return Relation(f"(SELECT {', '.join(columns)})", {}, len(block.rows)).computed(scope)
