"""The steps that a LinkMap's `clean` names, over Arrow arrays of text."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.characters import rewritten
from federate.cleaning.columns import one_array, replace_where

# Unicode's white space, and the zero-width characters that look like none.
BLANKS = (
    " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\u200b\u2060\ufeff"
    "\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
)
# Marks count as part of a word, because most Indic vowels are marks.
NOT_A_WORD = r"[^\p{L}\p{M}\p{N}]+"
# For character classes: the Latin letters whose case and composition hold no surprise.
LATIN_CAPITALS = "A-ZÀ-ÖØ-ÞĄĆČĎĘĚĞŁŃŇŐŘŚŞŠŤŮŰŹŻŽ"
LATIN_SMALL = "a-zß-öø-ÿąćčďęěğłńňőřśşšťůűźżž"
# Accents, and the optional vowel points of Hebrew and Arabic. Other scripts' marks change the word.
_ACCENTS = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0591-\u05bd\u05c1\u05c2\u064b-\u0652]")
_UNDECOMPOSED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'"}
)
_UNDECOMPOSED_CAPITALS = str.maketrans(
    {"Ø": "O", "Ł": "L", "Đ": "D", "Ð": "D", "Ħ": "H", "Æ": "AE", "Œ": "OE", "Þ": "TH"}
)


def _beyond_ascii(texts: pa.Array, function: Callable[[str], str]) -> pa.Array:
    return replace_where(texts, pc.invert(pc.string_is_ascii(texts)), function)


def _compose(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def without_accents(text: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return _compose(bare.translate(_UNDECOMPOSED).translate(_UNDECOMPOSED_CAPITALS))


def _fold_one(text: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    return _compose(bare.translate(_UNDECOMPOSED))


def usual_folds(texts: pa.Array) -> pa.Array:
    """`fold` for single-spaced Latin text, which needs no Python for each value. The rest is null."""
    word = f"[!-~{LATIN_CAPITALS}{LATIN_SMALL}]+"
    is_usual = pc.match_substring_regex(texts, f"^{word}(?: {word})*$").fill_null(False)
    return pc.if_else(is_usual, rewritten(pc.if_else(is_usual, texts, ""), _fold_one), None)


def _only_digits(text: str) -> str:
    return "".join(str(unicodedata.decimal(character, "")) for character in text)


def _trim(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim(texts, BLANKS)


def _to_one_space(texts: pa.Array, pattern: str) -> pa.Array:
    return _trim(pc.replace_substring_regex(texts, pattern, " "))


def _not_a_word(texts: pa.Array) -> str:
    """Arrow takes milliseconds to compile Unicode's classes, and does so on every call."""
    return NOT_A_WORD if pc.string_is_ascii(texts).false_count else "[^A-Za-z0-9]+"


def _not_a_letter(texts: pa.Array) -> str:
    return r"[^\p{L}\p{M}]+" if pc.string_is_ascii(texts).false_count else "[^A-Za-z]+"


def _collapse_whitespace(texts: pa.Array) -> pa.Array:
    return _to_one_space(texts, f"[{BLANKS}]+")


def _sort_tokens(texts: pa.Array) -> pa.Array:
    texts = _collapse_whitespace(texts)
    return replace_where(
        texts, pc.match_substring(texts, " "), lambda text: " ".join(sorted(text.split(" ")))
    )


CLEANERS: dict[str, Callable[[pa.Array], pa.Array]] = {
    # Both small sigmas become one, or a Greek name in capitals would miss its ordinary spelling.
    "lower": lambda texts: pc.replace_substring(pc.utf8_lower(texts), "ς", "σ"),
    "upper": lambda texts: _beyond_ascii(pc.ascii_upper(texts), str.upper),
    "trim": _trim,
    "collapse_whitespace": _collapse_whitespace,
    "fold": lambda texts: _beyond_ascii(pc.ascii_lower(texts), _fold_one),
    "digits": lambda texts: pc.replace_substring_regex(_beyond_ascii(texts, _only_digits), "[^0-9]+", ""),
    "letters": lambda texts: pc.replace_substring_regex(texts, _not_a_letter(texts), ""),
    "alphanumeric": lambda texts: pc.replace_substring_regex(texts, _not_a_word(texts), ""),
    "words": lambda texts: _to_one_space(texts, _not_a_word(texts)),
    "sort_tokens": _sort_tokens,
}


def clean(texts: pa.Array | pa.ChunkedArray, steps: Sequence[str]) -> pa.Array:
    """The texts in NFC, after each named step in turn."""
    texts = _beyond_ascii(one_array(texts), _compose)
    for step in steps:
        texts = CLEANERS[step](texts)
    return texts


def without_blanks(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(pc.binary_length(_trim(texts)), 0), None, texts)
