"""The texts that stewards write."""

import re

from federate.errors import ConfigError, LimitError, require_utf8

LONGEST_TEXT = 10_000


def checked_text(text: str, what: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise LimitError(f"The {what} is longer than the limit of {LONGEST_TEXT:,} characters.", 413)
    if re.search("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", text):  # no XML export could hold it
        raise ConfigError(f"The {what} has a control character.")
    return require_utf8(text, what)
