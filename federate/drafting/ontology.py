"""The ontology: each class and property, and where its values come from."""

import json
from collections.abc import Sequence

from federate.drafting.names import local_name
from federate.drafting.plan import Class, Property
from federate.drafting.prefixes import Prefixes
from federate.learn.schema.headers import words_of

_HEAD = """\
# The classes and properties that the mappings use. Queries and LinkMaps follow any rdfs:subClassOf,
# rdfs:subPropertyOf, owl:equivalentClass and owl:equivalentProperty that you add.
"""


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _declared(iri: str, kind: str, origins: str, more: dict[str, list[str]], prefixes: Prefixes) -> str:
    lines = [f"{prefixes.short(iri)} a {kind}", f"rdfs:label {_text(' '.join(words_of(local_name(iri))))}"]
    lines += [
        f"{name} {', '.join(map(prefixes.short, dict.fromkeys(iris)))}" for name, iris in more.items() if iris
    ]
    return f"# From {origins}\n" + " ;\n  ".join(lines) + " .\n"


def ontology(classes: Sequence[Class], prefixes: Prefixes) -> str:
    class_of = {records: found.iri for found in classes for records in found.members}
    blocks = [_declared(found.iri, "rdfs:Class", ", ".join(found.sources), {}, prefixes) for found in classes]
    uses: dict[str, list[Property]] = {}
    for found in classes:
        for own in found.properties:
            uses.setdefault(own.iri, []).append(own)
    for iri, properties in uses.items():
        columns = [(records, own.column_of(records) or "") for own in properties for records in own.columns]
        origins = ", ".join(f"{records.place.name} ({prefixes.path(column)})" for records, column in columns)
        more = {
            "schema:domainIncludes": [class_of[records] for records, _ in columns],
            "schema:rangeIncludes": [
                class_of[r.references[name]] for r, name in columns if name in r.references
            ],
        }
        blocks.append(_declared(iri, "rdf:Property", origins, more, prefixes))
    body = "\n".join(blocks)
    declarations = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in prefixes.used_in(body).items())
    return f"{_HEAD}\n{declarations}\n{body}"
