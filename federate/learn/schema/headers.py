"""What a column's name says about it."""

import re

from federate.cleaning.steps import without_accents
from federate.learn.schema.roles import ROLES

_ROLE_OF = {header: name for name, role in ROLES.items() for header in role.headers.split()}
_MEANINGLESS = re.compile(
    r"(col|column|field|var|attr|attribute|prop|property|unnamed|spalte|[a-z]{1,2})?\d*"
)
# These mean something else inside a longer name, as in "last_login" and "long_description".
_ONLY_LAST = frozenset(
    {"first", "last", "given", "middle", "long", "ln", "fn", "via", "cap", "cp", "ph", "mm", "dd", "str"}
    | {"user", "person", "item", "product", "movie", "film", "song", "book", "restaurant", "point", "sin"}
)
_PEOPLE = frozenset({"customer", "client", "contact", "employee", "patient", "member", "student", "voter"})
_CODED = ("country", "region", "postcode", "gender", "category")


def words_of(header: str) -> list[str]:
    """The words of a snake, camel or dotted name, or of the local names in a path of properties."""
    local = re.sub(r"[a-z]+://[^\s>]*[/#]|(?<!\w)[a-z][\w-]*:(?=\w)", " ", header)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", without_accents(local))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def is_meaningless(header: str) -> bool:
    joined = "".join(words_of(header))
    return joined.rstrip("0123456789") not in _ROLE_OF and bool(_MEANINGLESS.fullmatch(joined))


def _last_phrase(words: list[str]) -> tuple[str | None, list[str]]:
    """The role of the last known phrase, which in English is the head, and the words before it."""
    for end in range(len(words), 0, -1):
        for start in range(max(0, end - 4), end):
            phrase = "".join(words[start:end])
            if phrase in _ROLE_OF and (end == len(words) or phrase not in _ONLY_LAST):
                return _ROLE_OF[phrase], words[:start]
    return None, []


def role_by_name(header: str) -> str | None:
    words = [word for word in words_of(header) if not word.isdigit()]
    role, before = _last_phrase(words)
    qualifier, _ = _last_phrase(before)
    if role == "name" and before:
        if before[-1] in _PEOPLE:
            return "name"
        # "city_name" is a city, and "father_name" is at least not what the record is called.
        return _ROLE_OF.get(before[-1]) or qualifier or "name"
    if role in ("date", "birth_date") and qualifier in ("year", "month", "day"):
        return qualifier
    if role == "date" and qualifier == "birth_date":
        return qualifier
    if role == "birth_date" and qualifier in ("place", "city", "country"):
        return "birth_place"
    if role == "identifier" and words[-1] == "code" and qualifier in _CODED:
        return qualifier
    if role == "street" and before[-1:] in (["ip"], ["mac"], ["web"]):
        return "url"
    if (
        role in ("organisation", "title", None)
        and len(words) > 1
        and words[-1] in ("number", "no", "nr", "num")
    ):
        return "identifier" if role else None
    if role is None and words and words[-1] in _PEOPLE:
        return "name"
    return role
