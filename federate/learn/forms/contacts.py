"""Phone numbers, email addresses and address lines."""

import string
import unicodedata
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.characters import change, holding, rewritten
from federate.learn.fields import Spelling
from federate.learn.forms.words import read_unbroken, read_words, replace_words

# Country codes are a prefix code: these have one or two digits, and all others three.
_COUNTRY = r"^0*(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})"
_EXTENSION = r"(?i)(\d[\s,;(]*)(?:ext|extension|x|#|poste|app|dw)[.:=\s]*\d{1,6}\)?\s*$"
_FEWEST_DIGITS = 4

STREET_TYPES = {
    "st": "street str strasse straße saint",
    "rd": "road",
    "ave": "avenue av avenida avda",
    "blvd": "boulevard bd boul",
    "ln": "lane",
    "dr": "drive drv",
    "cl": "close",
    "ct": "court crt",
    "cres": "crescent cr",
    "cct": "circuit",
    "cir": "circle",
    "pl": "place platz plaza",
    "sq": "square",
    "ter": "terrace tce terr",
    "hwy": "highway",
    "pkwy": "parkway pky",
    "pde": "parade",
    "gdns": "gardens",
    "grv": "grove",
    "trl": "trail",
    "wy": "way",
    "yd": "yard",
    "aly": "alley",
}
_OTHER_WORDS = {
    "apt": "apartment",
    "ste": "suite",
    "fl": "floor",
    "bldg": "building",
    "mt": "mount",
    "n": "north",
    "s": "south",
    "e": "east",
    "w": "west",
    "ne": "northeast",
    "nw": "northwest",
    "se": "southeast",
    "sw": "southwest",
    "1st": "first",
    "2nd": "second",
    "3rd": "third",
    "4th": "fourth",
    "5th": "fifth",
    "6th": "sixth",
    "7th": "seventh",
    "8th": "eighth",
    "9th": "ninth",
}
_ABBREVIATIONS = {
    case(word): case(short)
    for short, words in (STREET_TYPES | _OTHER_WORDS).items()
    for word in words.split()
    for case in (str.upper, str.capitalize, str.lower)
}


def _digit_or_plus(character: str) -> str:
    return "+" if character in "+＋" else str(unicodedata.decimal(character, ""))


def _national(numbers: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.replace_substring(numbers, "+", ""), _COUNTRY, "")


def read_phones(texts: pa.Array) -> pa.Array:
    """The digits that are left without the country code, the trunk prefix and the extension."""
    texts = change(
        texts,
        holding(texts, string.ascii_letters + "#"),
        lambda worded: pc.replace_substring_regex(worded, _EXTENSION, r"\1"),
    )
    numbers = rewritten(texts, _digit_or_plus)
    dialled = pc.and_(pc.starts_with(numbers, "00"), pc.greater(pc.binary_length(numbers), 11))
    numbers = change(numbers, pc.or_(dialled, pc.starts_with(numbers, "+")), _national)
    numbers = change(numbers, holding(numbers, "+"), lambda odd: pc.replace_substring(odd, "+", ""))
    numbers = change(numbers, pc.starts_with(numbers, "0"), lambda trunk: pc.ascii_ltrim(trunk, "0"))
    american = pc.and_(pc.starts_with(numbers, "1"), pc.equal(pc.binary_length(numbers), 11))
    numbers = change(numbers, american, lambda trunk: pc.utf8_slice_codeunits(trunk, 1))
    short = pc.less(pc.binary_length(numbers), _FEWEST_DIGITS)
    return change(numbers, short, lambda few: pc.utf8_slice_codeunits(few, 0, 0))


def read_emails(texts: pa.Array, spelling: Spelling) -> pa.Array:
    texts = change(
        texts,
        holding(texts, "<:"),
        lambda wrapped: pc.replace_substring_regex(wrapped, r"(?i)^.*<|>.*$|mailto:", ""),
    )
    return read_unbroken(texts, replace(spelling, ignore_case=True))


def read_streets(texts: pa.Array, spelling: Spelling) -> pa.Array:
    return replace_words(read_words(texts, spelling), _ABBREVIATIONS)
