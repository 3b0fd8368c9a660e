"""Names for sources, classes and properties."""

import re
from collections.abc import Container
from functools import lru_cache
from itertools import count

from federate.learn.schema.headers import words_of
from federate.rdf.terms import is_iri

# What SPARQL and Turtle both take in a prefixed name.
_NOT_IN_NAME = re.compile("[^a-z0-9\u00df-\u00f6\u00f8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff]")


def free_name(wish: str, taken: Container[str], separator: str = "") -> str:
    """`taken` is in lower case, since some file systems do not tell cases apart."""
    variants = (f"{wish}{separator}{number}" if number > 1 else wish for number in count(1))
    return next(name for name in variants if name.lower() not in taken)


def source_name(text: str) -> str:
    kept = "".join(character if is_iri(f"urn:{character}") else "-" for character in text[:60])
    return re.sub(r"[\W]+", "-", kept).strip("-") or "source"


def singular(word: str) -> str:
    if word == "people":
        return "person"
    if word.endswith("ies") and word not in ("movies", "series", "species"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and re.search("[^siu]s$", word) else word


@lru_cache(maxsize=4096)  # each column is asked about for each other table
def nouns(text: str) -> list[str]:
    return [singular(word) for word in words_of(text) if not word.isdigit()]


def camel(words: list[str], capital: bool = False) -> str:
    plain = [kept for word in words if (kept := _NOT_IN_NAME.sub("", word))]
    name = "".join(
        word.capitalize() if (at or capital) and word.isascii() else word for at, word in enumerate(plain)
    )
    return name if name and not name[0].isdigit() else ("Thing" if capital else "column") + name


def local_name(iri: str) -> str:
    return re.split("[/#:]", iri.rstrip("/#"))[-1]
