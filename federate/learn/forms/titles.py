"""What things are called, without the words that people put in or leave out at will."""

import pyarrow as pa
import pyarrow.compute as pc

from federate.learn.fields import Spelling
from federate.learn.forms.words import read_words, replace_words

_LEGAL_FORMS = """
ltd limited inc incorporated corp corporation co company llc llp lp plc pty gmbh mbh ag kg ug sa sas sarl srl
spa sl bv nv ab as asa aps oy oyj kk
"""
# Each only where something else is left.
_OPTIONAL = rf"^the |( (the|and|{'|'.join(_LEGAL_FORMS.split())}))+$"
# I, V and X are too often letters.
_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}
_LONG_FORMS = {
    "assn": "association assoc",
    "bros": "brothers",
    "ctr": "center centre cntr",
    "dept": "department",
    "div": "division",
    "govt": "government",
    "hosp": "hospital",
    "inst": "institute",
    "intl": "international",
    "lab": "laboratory laboratories labs",
    "ltd": "limited",
    "mfg": "manufacturing",
    "mgmt": "management",
    "natl": "national",
    "pro": "professional",
    "st": "saint",
    "svcs": "services",
    "tech": "technology technologies",
    "univ": "university",
    "vol": "volume",
}
_SHORTER = _NUMERALS | {word: short for short, words in _LONG_FORMS.items() for word in words.split()}


def read_titles(texts: pa.Array, spelling: Spelling) -> pa.Array:
    words = pc.replace_substring(replace_words(read_words(texts, spelling), _SHORTER), " and ", " ")
    return pc.replace_substring_regex(words, _OPTIONAL, "")
