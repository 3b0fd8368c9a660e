"""People's names: given name first, without honorifics or suffixes."""

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.characters import change, holding
from federate.learn.fields import Spelling
from federate.learn.forms.words import read_words

HONORIFICS = (
    "mr|mrs|ms|miss|mx|dr|prof|professor|doctor|sir|dame|rev|revd|reverend|hon|capt|"
    "herr|frau|mme|mlle|monsieur|madame|sra|srta|dott|dhr|mevr"
)
_SUFFIXES = "jr|jnr|sr|snr|ii|iii|iv|esq|phd|ph d|md|dds|obe|mbe|cbe"
_RANKS = "baron|baroness|baronet|count|countess|duke|duchess|earl|lady|lord|marquess|viscount"


def _turned_round(texts: pa.Array) -> pa.Array:
    texts = pc.replace_substring_regex(texts, rf"(?i)^\s*(({HONORIFICS})\.?\s+)+", "")
    texts = pc.replace_substring_regex(texts, rf"(?i),\s*({_SUFFIXES}|ph\.d|m\.d)\.?\s*(,|$)", r"\2")
    # What follows the comma of "Ada King, Countess of Lovelace" is no given name.
    styled = pc.match_substring_regex(texts, rf"(?i),\s*(\d|({_RANKS})\b)")
    return change(
        texts,
        pc.invert(styled),
        lambda plain: pc.replace_substring_regex(plain, r"^([^,]+),([^,]+)$", r"\2 \1"),
    )


def _without(texts: pa.Array, pattern: str) -> pa.Array:
    found = pc.match_substring_regex(texts, pattern)
    return change(texts, found, lambda titled: pc.replace_substring_regex(titled, pattern, ""))


def _bare(names: pa.Array) -> pa.Array:
    return _without(_without(names, f"(?i)^(({HONORIFICS}) )+"), f"(?i)( ({_SUFFIXES}))+$")


def read_name_parts(texts: pa.Array, spelling: Spelling) -> pa.Array:
    # Once its symbols are gone, "N/A" could not be told from initials.
    texts = change(
        texts,
        holding(texts, "/"),
        lambda slashed: pc.replace_substring_regex(slashed, r"(?i)^\s*#?n/a\s*$", ""),
    )
    names = read_words(texts, spelling)
    return change(names, holding(names, " "), _bare)


def read_whole_names(texts: pa.Array, spelling: Spelling) -> pa.Array:
    return read_name_parts(change(texts, holding(texts, ","), _turned_round), spelling)
