"""Decides each column's role and kind from its name, its values and the columns beside it."""

from collections.abc import Mapping, Sequence
from itertools import permutations

from federate.cleaning.dates import read_date
from federate.config.kinds import Kind
from federate.learn.forms.quantities import read_amount, read_position
from federate.learn.schema import evidence, lexicon
from federate.learn.schema.columns import Column
from federate.learn.schema.headers import is_meaningless, words_of
from federate.learn.schema.roles import PERSONAL_NAMES, ROLES

_ABOUT_PEOPLE = ("birth_date", "gender", "honorific", "birth_place", "age", "job")
# People's dates of birth spread over at least this many years.
_GENERATION = 20


def _bears_out(column: Column, role: str) -> bool:
    """Whether the values could be what the header says."""
    digits = evidence.digit_share(column)
    match ROLES[role].kind:
        case "given_name" | "family_name" | "person_name":
            return digits < 0.5 and column.mean_words <= 7
        case "birth_date" | "date":
            return (
                column.mean_words <= 9 and column.share(read_date) >= 0.5 and not evidence.holds_years(column)
            )
        case "email":
            return column.share(lambda text: "@" in text) >= 0.3
        case "phone":
            return column.share_shaped(r"(\D*9){5}.*") >= 0.5 and column.mean_words <= 8
        case "point":
            return column.share(read_position) >= 0.5
        case "number":
            return column.share(read_amount) >= 0.5
        case "identifier":
            return column.mean_words <= 6 and (digits >= 0.3 or column.share_shaped(r"\S+") >= evidence.MOST)
        case "category":
            return role == "month" or (column.distinct <= 100 and column.mean_words <= 3)
    if role in ("postcode", "house_number"):
        return digits >= 0.5 and column.mean_words <= 3
    if role in ("city", "region", "country", "place", "birth_place") and column.mean_words > 5:
        return False
    if role in ("place", "birth_place") and evidence.holds_streets(column):
        return False
    return role == "login" or column.share_shaped(r"[^a]*9[^a]*") < evidence.MOST


def _lacks_streets(column: Column) -> bool:
    """An "address" may be only a town, or the name of a building."""
    vague = any(word.startswith(("addr", "adres")) for word in words_of(column.name)[-2:])
    return vague and evidence.digit_share(column) < 0.3 and not evidence.holds_streets(column, 0.25)


def _identify(column: Column) -> None:
    hint, seen = column.hint, evidence.unmistakable_role(column)
    if hint == "birth_date" and seen == "date":
        seen = hint
    if (
        hint == "birth_date"
        and "day" in words_of(column.name)
        and column.share_shaped("99?") >= evidence.MOST
    ):
        hint = "day"
    if hint == "street" and not seen and _lacks_streets(column):
        hint = "place"
    if hint and (seen == hint or (seen is None and _bears_out(column, hint))):
        column.become(hint)
        column.named = True
    elif role := seen or evidence.role_by_values(column):
        column.become(role)
    else:
        column.kind = evidence.plain_kind(column)


def _with_role(columns: Sequence[Column], *roles: str) -> list[Column]:
    return [column for column in columns if column.role in roles]


def _settle_names(columns: Sequence[Column]) -> None:
    """Tells whose name a column called "name" holds, and which part of it."""
    # Shoes have a gender too, and whiskies an age.
    about_people = bool(_with_role(columns, *_ABOUT_PEOPLE)) and not _with_role(columns, "price", "brand")
    for column in _with_role(columns, "name", "person_name"):
        given, family = _with_role(columns, "given_name"), _with_role(columns, "family_name")
        parts = [part for part in given + family if part.named or not column.named or about_people]
        if column.role == "name" and column.share_with(lexicon.ORGANISATION_WORDS) > 0.2:
            continue
        if any(column.contains(part) >= 0.5 for part in parts):
            column.become("person_name")
        elif parts and bool(given) != bool(family) and (column.named or column.mean_words < 2):
            column.become("family_name" if given else "given_name")
        elif column.role == "name" and (
            (about_people and evidence.could_be_names(column)) or _names_people(column, columns)
        ):
            column.become("person_name")
    for column in _with_role(columns, "given_name", "family_name"):
        others = [part for part in _with_role(columns, "given_name", "family_name") if part is not column]
        if column.mean_words >= 1.8 and any(
            column.contains(part) >= 0.5 > part.contains(column) for part in others
        ):
            column.become("person_name")


def _settle_family_name(columns: Sequence[Column]) -> None:
    """Given names do not come alone. The family name is the unnamed word that varies most."""
    if not _with_role(columns, "given_name") or _with_role(columns, "family_name", "person_name"):
        return
    words = [
        column
        for column in columns
        if column.kind == "word"
        and not column.role
        and is_meaningless(column.name)
        and column.filled >= evidence.MOST
        and evidence.digit_share(column) < 0.1
    ]
    if words:
        max(words, key=lambda column: column.distinct).become("family_name")


def _names_people(column: Column, columns: Sequence[Column]) -> bool:
    if evidence.personal_name_role(column) in ("person_name", "given_name"):
        return True
    # A person's address at a mail provider starts with their name. A firm has its name after the @.
    for email in _with_role(columns, "email"):
        rows = zip(column.words_by_row, email.cells[: len(column.words_by_row)].to_pylist(), strict=True)
        own = [
            any(len(word) > 2 and word in address.lower().partition("@")[0] for word in words)
            for words, address in rows
            if words and address
        ]
        if own and sum(own) >= 0.5 * len(own) and 1.5 <= column.mean_words <= 3.5:
            return True
    return False


def _share_beside(column: Column, other: Column) -> float:
    """Of the rows that fill the column, those that fill the other too."""
    beside = other.cells.filter(column.cells.is_valid())
    return 1 - int(beside.null_count) / max(1, len(beside))


def _settle_titles(columns: Sequence[Column]) -> None:
    """A table is about people or about things. Beside a thing's title, a name is its maker's."""
    people = _with_role(columns, *PERSONAL_NAMES)
    contactable = _with_role(columns, "email", "phone", "mobile", "street", *_ABOUT_PEOPLE)
    titles = [column for column in columns if column.kind == "title"]
    if any(column.named for column in people) and (contactable or len(people) > 1 or not titles):
        for column in _with_role(titles, "title"):
            # A table may mix films with their makers, each in rows of their own.
            if any(_share_beside(column, person) >= 0.5 for person in people):
                column.become("job")
        return
    # A film has several makers, but none of them comes in parts.
    makers = len(people) == 1 or all(column.role == "person_name" and not column.named for column in people)
    for column in people:
        rivals = titles or [
            other
            for other in columns
            if not contactable
            and other.kind == "text"
            and other.role is None
            and other.variety >= min(person.variety for person in people)
        ]
        if rivals and not column.named and not column.fixed and makers:
            column.role, column.kind = None, evidence.plain_kind(column)


def _keep_one_title(columns: Sequence[Column]) -> None:
    """Of beer_name and brewery_name, the record's own is the one that repeats least."""

    def claim(column: Column) -> tuple[bool, bool, float, int]:
        spread = column.filled * column.variety
        return (
            column.fixed,
            len(words_of(column.name)) == 1 and spread >= 0.5,
            round(spread, 1),
            -len(column.name),
        )

    titles = sorted((column for column in columns if column.kind == "title"), key=claim)
    for column in titles[:-1]:
        if not column.fixed:
            column.role, column.kind = None, "text"


def _settle_birth_date(columns: Sequence[Column]) -> None:
    if _with_role(columns, "birth_date") or not _with_role(columns, *PERSONAL_NAMES):
        return
    spreads = []
    for column in _with_role(columns, "date"):
        years = sorted(int(digits[:4]) for digits in map(read_date, column.texts) if digits)
        if years and (is_meaningless(column.name) or words_of(column.name) == ["date"]):
            tenth = len(years) // 10
            if years[-1 - tenth] - years[tenth] >= _GENERATION:
                spreads.append((years[len(years) // 2], column.name, column))
    if spreads:
        min(spreads)[-1].become("birth_date")


def _settle_coordinates(columns: Sequence[Column]) -> None:
    """Exactly two unnamed columns of degrees with many decimals are a latitude and a longitude."""
    precise = [
        column
        for column in columns
        if column.role in (None, "phone")
        and not column.named
        and is_meaningless(column.name)
        and column.share_shaped(r"-?9{1,3}(\.9+)?") >= 0.9
        and column.share_shaped(r".*\.9{3,}") >= 0.3
    ]
    if len(precise) != 2:
        return
    sizes = {column: sorted(map(abs, evidence.amounts(column))) for column in precise}
    reach = {column: own[len(own) * 95 // 100] for column, own in sizes.items()}
    for latitude, longitude in permutations(sorted(precise, key=reach.__getitem__)):
        if reach[latitude] <= 90 and reach[longitude] <= 180:
            latitude.become("latitude")
            longitude.become("longitude")
            return


def _settle_address(columns: Sequence[Column]) -> None:
    """Beside a street, unnamed whole numbers are its house numbers or its postcodes."""
    streets = _with_role(columns, "street")
    numbers = [
        column
        for column in columns
        if column.role is None and column.kind == "number" and column.share_shaped("9+a?") >= 0.9
    ]
    if not streets:
        return
    for column in numbers:
        unnamed = is_meaningless(column.name)
        if unnamed and max(column.share_shaped("9{4}"), column.share_shaped("9{5}")) >= 0.97:
            if not _with_role(columns, "postcode"):
                column.become("postcode")
        elif (
            (unnamed or words_of(column.name) in (["number"], ["no"], ["nr"], ["num"], ["numero"]))
            and all(evidence.digit_share(street) < 0.3 for street in streets)
            and not _with_role(columns, "house_number")
            and column.share_shaped("9{1,4}a?") >= 0.9
            and (not unnamed or min(column.share_shaped("9a?"), column.share_shaped("999a?")) > 0.03)
        ):
            column.become("house_number")


def infer_kinds(columns: Sequence[Column], kinds: Mapping[str, Kind]) -> None:
    """Sets the role and kind of each column of one table."""
    for column in columns:
        _identify(column)
        if (kind := kinds.get(column.name)) is not None:
            if kind != column.kind:
                column.role = kind if kind in ROLES else None
            column.kind, column.fixed, column.named = kind, True, True
    _settle_names(columns)
    _settle_titles(columns)
    _keep_one_title(columns)
    _settle_family_name(columns)
    _settle_birth_date(columns)
    _settle_coordinates(columns)
    _settle_address(columns)
