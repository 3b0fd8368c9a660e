"""Small federations of people whose sources take pushed rows."""

from urllib.parse import quote

from tests.support import EX, HEAD, exported, write

BY_PHONE = '[linkmaps.phone]\nclass = "ex:Person"\nmatch = [{ property = "ex:phone" }]\n'
BY_EMAIL = '[linkmaps.email]\nclass = "ex:Person"\nmatch = [{ property = "ex:email" }]\n'
BY_NAME_AND_PHONE = """[linkmaps.name-and-phone]
class = "ex:Person"
match = [
  { property = "ex:name", clean = ["lower"], compare = "levenshtein", max = 1 },
  { property = "ex:phone", clean = ["digits"] },
]
"""
_SPECIAL = {
    "tax": ("", ""),
    "invoice": (
        ". ?bill ex:to ?person . ?person a ex:Person ",
        f'BIND(IRI(CONCAT("{EX}invoice/", ?invoice)) AS ?bill)',
    ),
    "boss": ("; ex:boss ?chief ", f'BIND(IRI(CONCAT("{EX}", ?boss)) AS ?chief)'),
    "age": ("; ex:age ?years ", "BIND(xsd:integer(?age) AS ?years)"),
}


def people(folder, settings="", unique=(), files=(), top="", **tables):
    """Each keyword is a table with the key `id`, and each row an ex:Person with a property for each column.

    The row is ex:tax/TAX if it has a `tax`, and else ex:SOURCE/ID. An `invoice` refers to it, a `boss` is a
    reference from it, and an `age` is an integer.
    """
    toml, written = top + HEAD, {}
    for name, text in tables.items():
        columns = text.split("\n")[0].split(",")[1:]
        parts = [_SPECIAL.get(column, (f"; ex:{column} ?{column} ", "")) for column in columns]
        template, binds = ("".join(part[at] for part in parts) for at in (0, 1))
        by_tax = f'CONCAT("{EX}tax/", ?tax), ' * ("tax" in columns)
        mint = f'BIND(IRI(COALESCE({by_tax}CONCAT("{EX}{name}/", ?id))) AS ?person)'
        written[f"{name}.csv"] = text
        written[f"{name}.rq"] = f"CONSTRUCT {{ ?person a ex:Person {template} }} {{ {mint} {binds} }}"
        toml += f'[sources.{name}]\npath = "{name}.csv"\nmapping = "{name}.rq"\nkey = "id"\n'
        toml += f"unique = {str(name in unique).lower()}\n"
    return write(folder, {"federation.toml": toml + settings, **written, **dict(files)})


def rebuilt(federation, **tables):
    """Builds, with these tables in place of the sources' own."""
    write(federation.folder, {f"{name}.csv": text for name, text in tables.items()})
    return federation.build()


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def linkset(*lines):
    """Each line is `A B VERDICT`, with short IRIs."""
    body = "".join("ex:{},ex:{},{}\n".format(*line.split()) for line in lines)
    return {"linksets/known.csv": f"a,b,verdict\n{body}"}


def record(source, iri):
    return f"{EX}record/{source}/{quote(EX + iri, safe='')}"


def short(iri):
    return iri.removeprefix(EX)


def entities(federation):
    """The short IRIs of each entity's records, in one text, by the entity's."""
    found = {}
    for row in exported(federation, "members"):
        found.setdefault(short(row["entity"]), []).append(short(row["iri"]))
    return {entity: " ".join(sorted(records)) for entity, records in found.items()}


def feed(federation, since=0):
    return [(one.kind, short(one.iri), *map(short, one.into)) for one in federation.changes(since).items]


def asked(federation, kind=None):
    """The review queue, each item as its kind and its pair."""
    items = federation.review(kind, limit=1000).items
    return [(item.kind, *sorted([short(item.a.iri), short(item.b.iri)])) for item in items]
