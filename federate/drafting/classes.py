"""Which tables are about the same kind of thing, and what to call it."""

from collections.abc import Sequence
from copy import copy
from heapq import nlargest
from itertools import combinations

from federate.drafting.names import camel, free_name, local_name, nouns
from federate.drafting.plan import SCHEMA, Class, Records
from federate.learn.schema import evidence, lexicon
from federate.learn.schema.aligning import Group, align, kind_of
from federate.learn.schema.columns import Column
from federate.learn.schema.likeness import Signature
from federate.learn.schema.roles import PERSONAL_NAMES

_CALLED = {
    noun: name
    for name, words in {
        "Person": "person employee staff patient author student voter",
        "Organization": "organization organisation company firm business supplier vendor",
        "Restaurant": "restaurant",
        "Product": "product",
        "Movie": "movie film",
        "Book": "book",
        "ScholarlyArticle": "article paper publication citation",
        "MusicRecording": "song track recording",
        "Place": "place city town settlement",
        "Order": "order purchase sale",
        "Invoice": "invoice",
    }.items()
    for noun in words.split()
}
# What happens to a party. Each row is its own, however much it repeats of the party's details.
_EVENTS = frozenset(
    {"order", "purchase", "sale", "invoice", "payment", "transaction", "ticket", "visit", "booking"}
    | {"shipment", "review", "log", "line"}
)
_NAMING = ("title", "person_name", "given_name", "family_name")
_IDENTIFYING = ("email", "phone", "identifier")
_MOST_ALIGNED = 6


def aligned(members: Sequence[Records]) -> list[Group]:
    """Aligning changes columns, so it gets copies."""
    return align([[copy(column) for column in records.columns] for records in members])


def _label(records: Records) -> list[str]:
    return nouns(local_name(records.rdf_class) if records.rdf_class else records.name)


def _is_event(records: Records) -> bool:
    return not _EVENTS.isdisjoint(_label(records)[-1:])


def _guess(records: Records) -> str | None:
    """The schema.org class, by the table's name and its columns."""
    roles = {column.role for column in records.columns}
    headers = {word for column in records.columns for word in nouns(column.name)}
    title = next((column for column in records.columns if column.kind == "title"), None)
    called = _CALLED.get("".join(_label(records)[-1:]))
    if _is_event(records):
        return called
    if called and (called != "Organization" or title or "organisation" in roles):
        return called
    if not roles.isdisjoint(PERSONAL_NAMES) and not (title and title.named and title.role == "title"):
        return "Person"
    if not title and "organisation" not in roles:
        return None
    for name, telling in (
        ("Movie", {"director", "imdb", "starring"}),
        ("Book", {"isbn"}),
        ("MusicRecording", {"album", "artist"}),
        ("ScholarlyArticle", {"venue", "journal", "doi"}),
        ("Product", {"price", "brand", "manufacturer", "sku", "gtin", "ean", "upc"}),
    ):
        if title and not headers.isdisjoint(telling):
            return name
    if not title or roles >= {"phone", "street"} or title.share_with(lexicon.ORGANISATION_WORDS) >= 0.3:
        return "Organization"
    return "Place" if roles & {"point", "latitude"} and not roles & {"phone", "street"} else None


def _overlap(group: Group) -> float:
    first, second = (set(Signature(column).forms.to_pylist()) for column in group)
    # A sample of a large table meets only its share of the other's values.
    sampled = max(len(column.values) / max(1, column.count) for column in group)
    return len(first & second) / max(1, min(len(first), len(second))) / sampled


def _shared_words(a: Column, b: Column) -> float:
    rare = (a.vocabulary & b.vocabulary) - lexicon.FUNCTION_WORDS - lexicon.ORGANISATION_WORDS
    return min(
        column.share_of_words(lambda words: 2 * len(rare.intersection(words)) >= len(words))
        for column in (a, b)
    )


def _worth_aligning(tables: Sequence[Records]) -> set[frozenset[Records]]:
    """Each table with the first that has its headers, and with the few that share most of its words."""
    firsts: dict[tuple[str, ...], Records] = {}
    words = {records: _telling_words(records) for records in tables}
    pairs = set()
    for records, own in words.items():
        first = firsts.setdefault(tuple(column.name for column in records.columns), records)
        shares = {
            other: sum(len(x & y) / (min(len(x), len(y)) + 1) for x, y in zip(own, theirs, strict=True))
            for other, theirs in words.items()
            if other is not records
        }
        closest = nlargest(_MOST_ALIGNED, shares, key=shares.__getitem__)
        pairs |= {frozenset((records, other)) for other in (first, *closest)}
    return pairs


def _telling_words(records: Records) -> tuple[set[str], set[str]]:
    """Of its headers, and of the values that name its records."""
    headers = {word for column in records.columns for word in (*nouns(column.name), column.role or "")}
    telling = [column for column in records.columns if column.kind in (*_NAMING, *_IDENTIFYING)]
    return headers, {word for column in telling for words in column.words for word in words}


def _likeness(a: Records, b: Records, guesses: dict[Records, str | None], may_align: bool) -> float:
    """Above zero where both are about the same kind of thing."""
    if a.rdf_class and a.rdf_class == b.rdf_class:
        return 4
    if guesses[a] and guesses[a] == guesses[b]:
        return 3
    related = b in a.references.values() or a in b.references.values()
    siblings = a.place is b.place or a.place.settings.get("url", 0) == b.place.settings.get("url", 1)
    if related or siblings or not may_align or _is_event(a) != _is_event(b):
        return 0
    groups = aligned([a, b])
    shared = [group for group in groups if len(group) == 2]
    names = [group for group in shared if kind_of(group) in _NAMING]
    if any(_overlap(group) >= 0.3 for group in names):
        return 2
    if guesses[a] and guesses[b]:
        return 0
    for group in shared:
        identifies = kind_of(group) in _IDENTIFYING and all(column.variety >= 0.8 for column in group)
        if identifies and _overlap(group) >= 0.1:
            return 1.5
    if any(_shared_words(*group) >= 0.4 for group in names) or (shared and _label(a) == _label(b)):
        return 1
    fewest = min(sum(any(column.table == own.name for column in group) for group in groups) for own in (a, b))
    telling = [group for group in shared if not all(map(evidence.holds_few_values, group))]
    return 0.5 if len(telling) >= 3 and len(shared) >= 0.75 * fewest else 0


def find_classes(tables: Sequence[Records], model: str) -> list[Class]:
    guesses = {records: _guess(records) for records in tables}
    group_of = {records: [records] for records in tables}
    close = _worth_aligning(tables)
    pairs = [(_likeness(a, b, guesses, frozenset((a, b)) in close), a, b) for a, b in combinations(tables, 2)]
    for likeness, a, b in sorted(pairs, key=lambda pair: -pair[0]):
        if not likeness or group_of[a] is group_of[b]:
            continue
        merged = sorted(group_of[a] + group_of[b], key=tables.index)
        # A table that resembles two kinds of thing must not join them.
        if likeness >= 2 or len({guesses[records] for records in merged} - {None}) < 2:
            group_of.update(dict.fromkeys(merged, merged))
    classes: list[Class] = []
    for records, members in group_of.items():
        if records is members[0]:
            iri = _iri(members, [guess for member in members if (guess := guesses[member])], model)
            classes.append(Class(free_name(iri, {found.iri.lower() for found in classes}), members))
    return classes


def _iri(members: Sequence[Records], guesses: list[str], model: str) -> str:
    stated = [records.rdf_class for records in members if records.rdf_class]
    if stated and (not guesses or stated == stated[:1] * len(members)):
        return stated[0]
    if guesses:
        return SCHEMA + max(guesses, key=guesses.count)
    common = [word for word in _label(members[0]) if all(word in _label(other) for other in members)]
    return model + camel(common, capital=True)


def is_matchable(found: Class) -> bool:
    kinds = {own.field.kind for own in found.properties if own.field}
    telling = not kinds.isdisjoint((*_NAMING, *_IDENTIFYING, "street", "point", "word", "text"))
    # An order has no duplicates in its own table, only likenesses.
    return telling and not (len(found.members) == 1 and _is_event(found.members[0]))
