"""One property for each set of aligned columns: schema.org's where there is one."""

from collections.abc import Iterator

from federate.drafting.classes import aligned
from federate.drafting.names import camel, free_name, nouns
from federate.drafting.plan import SCHEMA, Class, Property, Records
from federate.learn.schema.aligning import Group, field_of, kind_of
from federate.learn.schema.columns import Column
from federate.learn.schema.headers import is_meaningless, words_of

_BY_ROLE = {
    "given_name": "givenName",
    "middle_name": "additionalName",
    "family_name": "familyName",
    "person_name": "name",
    "honorific": "honorificPrefix",
    "gender": "gender",
    "birth_date": "birthDate",
    "birth_place": "birthPlace",
    "email": "email",
    "phone": "telephone",
    "mobile": "telephone",
    "fax": "faxNumber",
    "street": "streetAddress",
    "postcode": "postalCode",
    "city": "addressLocality",
    "region": "addressRegion",
    "country": "addressCountry",
    "latitude": "latitude",
    "longitude": "longitude",
    "point": "geo",
    "url": "url",
    "price": "price",
    "duration": "duration",
    "description": "description",
    "job": "jobTitle",
}
# Roles are too broad for these: a publisher and a manufacturer have the same one.
_BY_HEADER = {
    **{word: word for word in ("isbn", "issn", "sku", "gtin", "mpn", "duns", "brand", "manufacturer")},
    **{word: word for word in ("publisher", "author", "director", "editor", "actor", "genre", "category")},
    "ean": "gtin",
    "upc": "gtin",
    "taxid": "taxID",
    "vatid": "vatID",
    "language": "inLanguage",
    "artist": "byArtist",
    "album": "inAlbum",
    "employer": "worksFor",
    "nationality": "nationality",
}


def _split(found: Class) -> Iterator[Group]:
    """Columns that are compared as one, such as a latitude and a longitude, each keep their own property."""
    originals = {
        (column.table, column.name): column for records in found.members for column in records.columns
    }
    groups = aligned(found.members)
    placed = {(column.table, column.name) for group in groups for column in group if len(column.names) == 1}
    for group in groups:
        whole = [column for column in group if len(column.names) == 1]
        parts: dict[str | None, Group] = {whole[0].role: whole} if whole else {}
        for column in group:
            for part in (originals[column.table, name] for name in column.names):
                if (part.table, part.name) not in placed:
                    parts.setdefault(part.role, []).append(part)
        yield from parts.values()


def _wishes(group: Group, by_name: dict[str, Records], model: str) -> Iterator[str]:
    """The names that the property could have, the best first."""
    stated = [column.name[1:-1] for column in group if by_name[column.table].is_graph]
    is_text = not any(column.name in by_name[column.table].addressed for column in group)
    if is_text and stated == stated[:1] * len(group) and stated and ">" not in stated[0]:
        yield stated[0]
    kind = kind_of(group)
    best = sorted(
        group, key=lambda column: (column.kind != kind, not column.named, is_meaningless(column.name))
    )
    if kind == "title":
        yield SCHEMA + "name"
    for column in best:
        if name := _BY_HEADER.get("".join(nouns(column.name))):
            yield SCHEMA + name
    if name := _BY_ROLE.get(best[0].role or ""):
        yield SCHEMA + name
    yield from (iri for iri in stated if is_text and ">" not in iri)
    headers = [column.name for column in best if not is_meaningless(column.name)]
    if headers or not best[0].role:
        header = (headers or [best[0].name])[0]
        yield model + camel(["column"] * (len(header) < 3 and is_meaningless(header)) + words_of(header))
    else:
        yield model + camel(best[0].role.split("_"))


def _claim(group: Group) -> tuple[int, ...]:
    """Where several want one property, the first is that which most sources have, and not a mobile."""
    return -len(group), all(column.role == "mobile" for column in group), min(len(c.name) for c in group)


def find_properties(found: Class, model: str) -> list[Property]:
    by_name = {records.name: records for records in found.members}
    taken: set[str] = set()
    properties = []
    for group in sorted(_split(found), key=_claim):
        wishes = list(_wishes(group, by_name, model))
        iri = next((wish for wish in wishes if wish.lower() not in taken), free_name(wishes[-1], taken))
        taken.add(iri.lower())
        columns: dict[Records, Column | str] = {by_name[column.table]: column for column in group}
        properties.append(Property(iri, field_of(group, iri), columns))
    references: dict[str, Property] = {}
    for records in found.members:
        for column in records.references:
            words = [
                word for word in words_of(column) if word not in ("id", "key", "fk", "ref", "no", "code")
            ]
            iri = free_name(model + camel(words or words_of(column)), taken)
            while iri in references and records in references[iri].columns:
                iri += "2"
            references.setdefault(iri, Property(iri, None, {})).columns[records] = column
    return sorted([*properties, *references.values()], key=lambda own: _position(own, found))


def _position(own: Property, found: Class) -> tuple[int, int]:
    return min(
        (found.members.index(records), records.rows.column_names.index(own.column_of(records)))
        for records in own.columns
    )
