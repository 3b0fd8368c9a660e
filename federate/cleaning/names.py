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
_WORD = f"[{LATIN_CAPITALS}{LATIN_SMALL}]{{2,40}}"
_TWO_WORDS = rf"^(?:{_WORD}|[A-Z]\.) {_WORD}$"
_NUMERAL = "(?i)^[ivxlcdm]+$"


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
    """Those that the parser may take for a title, a suffix or a particle, and its phrases."""
    from nameparser import ReadingKind

    kinds = (kind.value for kind in ReadingKind if kind is not ReadingKind.NAME)
    entries = {entry for kind in kinds for entry in _parser().lexicon.words(kind=kind)}
    return pa.array(sorted(entries), pa.large_string())


def usual_name_parts(part: str, texts: pa.Array) -> pa.Array:
    """A given name or an initial, and a family name, where neither word means anything else."""
    usual = pc.if_else(pc.match_substring_regex(texts, _TWO_WORDS), texts, None)
    words = pc.split_pattern(usual, " ")
    given, family = (pc.list_element(words, at) for at in (0, 1))
    lowered = pc.utf8_lower(pa.concat_arrays([given, family, usual]))
    is_telling = np.asarray(pc.is_in(lowered, _telling_words())).reshape(3, -1).any(axis=0)
    is_odd = pc.or_(is_telling, pc.match_substring_regex(family, _NUMERAL))
    return pc.if_else(
        is_odd, None, {"given": given, "family": family}.get(part, pc.utf8_slice_codeunits(usual, 0, 0))
    )
