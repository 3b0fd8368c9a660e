"""The variables that a table's columns bind, by Tarql's conventions."""

import re
import unicodedata
from collections.abc import Iterable
from string import ascii_lowercase

ROW_NUMBER = "ROWNUM"

# PN_CHARS_U and digits in the SPARQL grammar, then what VARNAME allows after the first character.
_FIRST = (
    "A-Za-z0-9_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f"
    "\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_LATER = "\u00b7\u0300-\u036f\u203f\u2040"
_NOT_IN_VARIABLE = f"^[{_LATER}]|[^{_FIRST}{_LATER}]"


def variable_name(header: str) -> str:
    """The variable, without `?`, that a header stands for; empty for a blank header."""
    return re.sub(_NOT_IN_VARIABLE, "_", unicodedata.normalize("NFC", header.strip()))


def positional_name(position: int) -> str:
    """a, b, ... z, aa, ab, ... counting from 0."""
    rounds, letter = divmod(position, len(ascii_lowercase))
    return (positional_name(rounds - 1) if rounds else "") + ascii_lowercase[letter]


def column_names(headers: Iterable[str]) -> list[str]:
    names: list[str] = []
    taken = {"", ROW_NUMBER}
    for position, header in enumerate(headers):
        name = variable_name(header)
        if name in taken:
            name = positional_name(position)
        while name in taken:
            name = "_" + name
        names.append(name)
        taken.add(name)
    return names


def comes_near(matches: int, most: int) -> bool:
    """Whether a table names so many of the variables that its rows may be meant as well as the best one's."""
    return matches > 1 and 3 * matches >= 2 * most
