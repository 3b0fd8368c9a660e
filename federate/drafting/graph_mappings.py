"""The mapping of a graph: all that it says, and its records again in the federation's vocabulary."""

from collections.abc import Sequence

from federate.drafting.graphs import ADDRESS_SCHEME
from federate.drafting.plan import Class, Records
from federate.drafting.prefixes import Prefixes

_MOST_HASHED = 8


def graph_mapping(members: Sequence[tuple[Records, Class]], prefixes: Prefixes) -> str | None:
    """None where the graph can be taken as it is."""
    rules = [rule for records, found in members for rule in _rules(records, found, prefixes)]
    if not rules:
        return None
    unnamed = [prefixes.short(records.rdf_class or "") for records, _ in members if records.has_blanks]
    where = "{ ?s ?p ?o }"
    if unnamed:
        where = (
            "{\n  ?s ?p ?o\n  # A blank node cannot be matched. A rule below gives each of these an IRI.\n"
            f"  FILTER (!(isBlank(?s) && ?p = rdf:type && ?o IN ({', '.join(unnamed)})))\n}}"
        )
    return "\n".join(
        [f"# Everything that the source says.\nCONSTRUCT {{ ?s ?p ?o }} WHERE {where}\n", *rules]
    )


def _rules(records: Records, found: Class, prefixes: Prefixes) -> list[str]:
    columns = {column: own.iri for own in found.properties if (column := own.column_of(records))}
    renamed = {column: iri for column, iri in columns.items() if column != f"<{iri}>"}
    rules = []
    if records.rdf_class:
        member = f"?record a {prefixes.short(records.rdf_class)}"
    else:
        member = "?record ?property ?anything"
    if records.rdf_class != found.iri or renamed:
        named = f"{member} FILTER (isIRI(?record))" if records.has_blanks or not records.rdf_class else member
        rules.append(_restating(records, found, renamed, [f"{{ {named} }}"], "?record", prefixes))
    if records.has_blanks:
        rules.append(_restating(records, found, columns, _minting(records, prefixes), "?node", prefixes))
    return rules


def _restating(
    records: Records, found: Class, columns: dict[str, str], start: list[str], node: str, prefixes: Prefixes
) -> str:
    template, branches = [f"?record a {prefixes.short(found.iri)}"], []
    for at, (column, iri) in enumerate(columns.items(), 1):
        template.append(f"{prefixes.short(iri)} ?value{at}")
        pattern = f"{node} {prefixes.path(column)} ?value{at}"
        if column in records.addressed:
            text = f'REPLACE(STR(?address{at}), "{ADDRESS_SCHEME}", "")'
            pattern = f"{node} {prefixes.path(column)} ?address{at} BIND ({text} AS ?value{at})"
        branches.append(f"{{ {pattern} }}")
    steps = [*start]
    if branches:
        steps += ["OPTIONAL {", f"  {branches[0]}", *(f"  UNION {branch}" for branch in branches[1:]), "}"]
    what = prefixes.short(records.rdf_class) if records.rdf_class else "subject"
    blank = " that is a blank node, named by a hash of its values" if node == "?node" else ""
    return (
        f"# Each {what}{blank}, in the terms that the sources share.\n"
        "CONSTRUCT {\n  " + " ;\n    ".join(template) + " .\n}\nWHERE {\n  " + "\n  ".join(steps) + "\n}\n"
    )


def _minting(records: Records, prefixes: Prefixes) -> list[str]:
    telling = sorted(records.columns, key=lambda column: (-column.distinct, column.name))[:_MOST_HASHED]
    parts = ', "\\t", '.join(f'MIN(COALESCE(STR(?part{at}), ""))' for at in range(len(telling)))
    return [
        "{",
        f"  SELECT ?node (MD5(CONCAT({parts})) AS ?hash) WHERE {{",
        f"    ?node a {prefixes.short(records.rdf_class or '')} FILTER (isBlank(?node))",
        *(f"    OPTIONAL {{ ?node {prefixes.path(c.name)} ?part{at} }}" for at, c in enumerate(telling)),
        "  } GROUP BY ?node",
        "}",
        f'BIND (IRI(CONCAT("{records.place.name}/", ?hash)) AS ?record)',
    ]
