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


def read_titles(texts: pa.Array, spelling: Spelling) -> pa.Array:
    words = pc.replace_substring(replace_words(read_words(texts, spelling), _NUMERALS), " and ", " ")
    return pc.replace_substring_regex(words, _OPTIONAL, "")
