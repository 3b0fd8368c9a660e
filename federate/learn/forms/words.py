"""Text as words parted by single spaces, with the differences that a Spelling ignores taken out."""

import html
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.characters import Rewrite, change, each, holding, rewritten
from federate.cleaning.readers import ascii_digits
from federate.cleaning.steps import BLANKS, without_accents
from federate.learn.fields import Spelling

_APOSTROPHES = "'’‘`´ʼʻ"
# Only with its semicolon: html.unescape alone reads "cut&copy" as "cut©".
_ENTITY = re.compile(r"&(?:amp;)*#?\w{1,10};")


def _is_symbol(character: str) -> bool:
    return unicodedata.category(character)[0] not in "LMN" or character in _APOSTROPHES


def _letters(character: str, spelling: Spelling) -> str:
    text = unicodedata.normalize("NFKC", character) if spelling.ignore_width else character
    if spelling.ignore_case:
        text = text.casefold()
    if spelling.ignore_accents:
        text = without_accents(text)
    if spelling.ignore_kana_type:
        text = "".join(chr(ord(kana) - 0x60) if "ァ" <= kana <= "ヶ" else kana for kana in text)
    if spelling.ignore_width:
        text = ascii_digits(text)
    return text


@lru_cache(maxsize=32)
def _rewriter(spelling: Spelling, between: str) -> Rewrite:
    def symbol(character: str) -> str:
        if character in BLANKS or character in (spelling.delimiters or "") or character < " ":
            return between
        if not spelling.ignore_symbols:
            return character
        silent = character in _APOSTROPHES or unicodedata.category(character) == "Cf"
        return "" if silent or spelling.delimiters is not None else between

    @cache
    def rewrite(character: str) -> str:
        if character in (spelling.delimiters or "") or (spelling.ignore_symbols and _is_symbol(character)):
            return symbol(character)
        return "".join(symbol(part) if _is_symbol(part) else part for part in _letters(character, spelling))

    return rewrite


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape(re.sub("^&(amp;)+(?=.)", "&", found[0])), text)


def unescaped(texts: pa.Array) -> pa.Array:
    marked = holding(texts, "&")
    return change(texts, marked & holding(texts, ";") if marked.any() else marked, each(_unescape))


def read_words(texts: pa.Array, spelling: Spelling) -> pa.Array:
    keep_decimals = "." not in (spelling.delimiters or "")
    return rewritten(unescaped(texts), _rewriter(spelling, " "), keep_decimals)


def read_identifiers(texts: pa.Array, spelling: Spelling) -> pa.Array:
    return rewritten(texts, _rewriter(spelling, ""))


def read_unbroken(texts: pa.Array, spelling: Spelling) -> pa.Array:
    """Keeps the symbols and drops the spaces."""
    return rewritten(texts, _rewriter(replace(spelling, ignore_symbols=False, delimiters=None), ""))


def replace_words(texts: pa.Array, replacements: Mapping[str, str]) -> pa.Array:
    lists = pc.split_pattern(texts, " ")
    words = lists.flatten()
    found = pc.index_in(words, pa.array(list(replacements), texts.type))
    if found.null_count == len(found):
        return texts
    both = pa.concat_arrays([pa.array(list(replacements.values()), texts.type), words])
    words = both.take(pc.coalesce(found, np.arange(len(replacements), len(both), dtype=np.int32)))
    return pc.binary_join(pa.ListArray.from_arrays(lists.offsets, words), pa.scalar(" ", texts.type))
