"""The parts of a person's name, by nameparser."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.steps import LATIN_CAPITALS, LATIN_SMALL

if TYPE_CHECKING:
    from nameparser import Parser

_LONGEST = 500
_LETTER = f"[{LATIN_CAPITALS}{LATIN_SMALL}]"
_WORD = f"{_LETTER}{_LETTER}+"
_TWO_WORDS = rf"^(?:{_WORD}|[A-Z]\.) {_WORD}$"
_NUMERAL = "^[ivxlcdm]+$"
_PLACES = {"given": 0, "family": 1}
_TELLING = ("title", "suffix", "particle", "conjunction", "relation", "bound_given", "bound_second")


@cache
def _parser() -> "Parser":
    from nameparser import Parser

    return Parser()


@lru_cache(maxsize=20_000)
def _parts(text: str) -> dict[str, str]:
    return _parser().parse(text).as_dict() if len(text) <= _LONGEST else {}


def name_part(part: str, text: str) -> str | None:
    return _parts(text).get(part) or None


@cache
def _telling_words() -> pa.Array:
    """Those that the parser may take for a title, a suffix or a particle, or that start a phrase."""
    entries = {entry.split()[0] for kind in _TELLING for entry in _parser().lexicon.words(kind=kind)}
    return pa.array(sorted(entries), pa.large_string())


def usual_name_parts(part: str, texts: pa.Array) -> pa.Array:
    """A given name or an initial, and a family name, where neither word means anything else."""
    is_short = pc.less_equal(pc.binary_length(texts), _LONGEST)
    usual = pc.if_else(pc.and_(is_short, pc.match_substring_regex(texts, _TWO_WORDS)), texts, None)
    words = pc.split_pattern(usual, " ")
    lowered = pc.utf8_lower(words.flatten())
    is_odd = pc.or_(pc.is_in(lowered, _telling_words()), pc.match_substring_regex(lowered, _NUMERAL))
    is_plain = np.array(usual.is_valid())
    is_plain[is_plain] = ~np.asarray(is_odd).reshape(-1, 2).any(axis=1)
    found = pc.list_element(words, _PLACES[part]) if part in _PLACES else ""
    return pc.if_else(is_plain, found, pa.scalar(None, texts.type))
